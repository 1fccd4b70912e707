// The heat map, and a curve for each other parameter.

// Each value's cell reaches halfway to its neighbours.
function edges(values) {
  const middles = values.slice(1).map((value, place) => (value + values[place]) / 2);
  return [2 * values[0] - middles[0], ...middles, 2 * values.at(-1) - middles.at(-1)];
}

function parameterAxis(about, title) {
  const ends = [...edges(about.values), about.baseline, about.best].filter(Number.isFinite);
  const ticks = about.labels
    ? { stepSize: 1, maxTicksLimit: 12, callback: (step) => about.labels[step] }
    : { maxTicksLimit: 11 };
  return axis(title, {
    min: Math.min(...ends), max: Math.max(...ends), grid: { display: false },
    ticks: { includeBounds: false, autoSkipPadding: 12, ...ticks },
  });
}

const markers = (baseline, best) => [marker("circle", "card", 8, ...baseline), marker("rectRot", "mark", 7, ...best)];
const valueText = (about, value) => `${about.name} ${about.labels?.[value] ?? value}`;

function tooltip(place) {
  return {
    filter: (item) => item.datasetIndex === 0,
    callbacks: {
      title: (items) => items.slice(0, 1).map(({ raw }) => place(raw)),
      label: ({ raw }) => `${data.metric} ${raw.score.toFixed(4)}${raw.near ? ", cannot be told from the best" : ""}`,
    },
  };
}

function cellPainter(map, cells, low, high) {
  const columns = map.x.values.length;
  const near = (column, row) => column >= 0 && column < columns && map.plausible[row * columns + column];
  return {
    id: "cells",
    beforeDatasetsDraw({ ctx, scales }) {
      const xs = edges(map.x.values).map((value) => Math.round(scales.x.getPixelForValue(value)));
      const ys = edges(map.y.values).map((value) => Math.round(scales.y.getPixelForValue(value)));
      const [cold, hot, outline] = [colour("cold"), colour("hot"), new Path2D()];
      ctx.save();
      for (const { column, row, score } of cells) {
        const [left, right, bottom, top] = [xs[column], xs[column + 1], ys[row], ys[row + 1]];
        const heat = high > low ? Math.max(score - low, 0) / (high - low) : 0.5;
        for (const [fill, alpha] of [[cold, 1], [hot, 0.1 + 0.9 * heat]]) {
          Object.assign(ctx, { fillStyle: fill, globalAlpha: alpha });
          ctx.fillRect(left, top, right - left, bottom - top);
        }
        if (!near(column, row)) continue;
        if (!near(column - 1, row)) outline.rect(left, top, 0, bottom - top);
        if (!near(column + 1, row)) outline.rect(right, top, 0, bottom - top);
        if (!near(column, row - 1)) outline.rect(left, bottom, right - left, 0);
        if (!near(column, row + 1)) outline.rect(left, top, right - left, 0);
      }
      Object.assign(ctx, { globalAlpha: 1, strokeStyle: colour("ink"), lineWidth: 1.5, lineJoin: "round" });
      ctx.stroke(outline);
      ctx.restore();
    },
  };
}

function drawHeatMap(map) {
  const columns = map.x.values.length;
  const cells = map.scores
    .map((score, place) => {
      const [column, row] = [place % columns, Math.floor(place / columns)];
      return { x: map.x.values[column], y: map.y.values[row], column, row, score, near: map.plausible[place] };
    })
    .filter((cell) => cell.score !== null);
  // The worst tenth shares one colour, or a few bad corners would flatten all the rest.
  const sorted = cells.map((cell) => cell.score).sort((one, other) => one - other);
  const [low, high] = [sorted[Math.floor(sorted.length / 10)], sorted.at(-1)];
  find("#ramp-low").textContent = `${low > sorted[0] ? "≤ " : ""}${low.toFixed(3)}`;
  find("#ramp-high").textContent = high.toFixed(3);
  new Chart(find("#heat-map"), {
    type: "scatter",
    data: {
      datasets: [
        { data: cells, pointRadius: 0, pointHoverRadius: 0 },
        ...markers([map.x.baseline, map.y.baseline], [map.x.best, map.y.best]),
      ],
    },
    options: {
      layout: { padding: { top: 4, right: 4 } },
      scales: { x: parameterAxis(map.x, map.x.name), y: parameterAxis(map.y, map.y.name) },
      interaction: { mode: "nearest", intersect: false },
      plugins: { tooltip: tooltip((cell) => `${valueText(map.x, cell.x)}, ${valueText(map.y, cell.y)}`) },
    },
    plugins: [cellPainter(map, cells, low, high)],
  });
}

function bandPainter(curve) {
  return {
    id: "band",
    beforeDraw({ ctx, scales, chartArea: { top, height } }) {
      const xs = edges(curve.x.values).map((value) => Math.round(scales.x.getPixelForValue(value)));
      ctx.save();
      Object.assign(ctx, { fillStyle: colour("up-wash"), strokeStyle: colour("ink"), lineWidth: 1 });
      for (let start = 0; (start = curve.plausible.indexOf(true, start)) >= 0; ) {
        const stop = [...curve.plausible, false].indexOf(false, start);
        ctx.fillRect(xs[start], top, xs[stop] - xs[start], height);
        ctx.strokeRect(xs[start] + 0.5, top + 0.5, xs[stop] - xs[start] - 1, height - 1);
        start = stop;
      }
      ctx.restore();
    },
  };
}

// The height of the drawn line at x, or of its nearer end.
function heightAt(points, x) {
  const next = points.findIndex((point) => point.x >= x);
  if (next <= 0) return points.at(next).y;
  const [left, right] = [points[next - 1], points[next]];
  return left.y + ((right.y - left.y) * (x - left.x)) / (right.x - left.x);
}

function drawCurve(canvas, curve, range) {
  const points = curve.scores
    .map((score, place) => ({ x: curve.x.values[place], y: score, score, near: curve.plausible[place] }))
    .filter((point) => point.score !== null);
  const line = {
    data: points, showLine: !curve.x.labels, borderWidth: 2, pointRadius: curve.x.labels ? 4 : 1.5,
    borderColor: themed("up"), backgroundColor: themed("up"),
  };
  const marked = [curve.x.baseline, curve.x.best].map((x) => [x, heightAt(points, x)]);
  new Chart(canvas, {
    type: "scatter",
    data: { datasets: [line, ...markers(...marked)] },
    options: {
      scales: { x: parameterAxis(curve.x, ""), y: axis(data.metric, range) },
      interaction: { mode: "nearest", axis: "x", intersect: false },
      plugins: { tooltip: tooltip((point) => valueText(curve.x, point.x)) },
    },
    plugins: [bandPainter(curve)],
  });
}

if (data.landscape.heat_map) drawHeatMap(data.landscape.heat_map);
// One scale for all the curves shows which parameter matters most.
const heights = data.landscape.curves.flatMap((curve) => curve.scores).filter(Number.isFinite);
const range = { suggestedMin: Math.max(Math.min(...heights) - 0.003, 0), suggestedMax: Math.max(...heights) + 0.003 };
findAll(".curve").forEach((canvas, place) => drawCurve(canvas, data.landscape.curves[place], range));
