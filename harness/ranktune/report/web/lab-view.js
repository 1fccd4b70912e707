// Draws what the server answered. Nothing here scores or orders a document.

const calm = matchMedia("(prefers-reduced-motion: reduce)");
const counted = (count) => `${count.toLocaleString("en")} judged ${count === 1 ? "query" : "queries"}`;

function showMeasure(metric, measure) {
  const [before, now] = measure?.all ?? [0, 0];
  find("#measure-name").textContent = measure ? `${metric}, ${counted(measure.queries)}` : metric;
  find("#mean").textContent = measure ? now.toFixed(4) : "–";
  find("#mean-change").textContent = Math.abs(now - before) < 1e-7 ? "" : changeText(now - before);
  find("#mean-change").className = changeClass(now - before);
  find("#measure-note").textContent = measure
    ? `Baseline ${before.toFixed(4)} · ${measure.won} won, ${measure.lost} lost`
    : "Rate some hits, and the measure appears.";
  find("#own").textContent = measure?.own
    ? `${metric} ${measure.own[1].toFixed(3)} for this query, baseline ${measure.own[0].toFixed(3)}`
    : "";
}

function showHits(hits, chosen, choose) {
  const list = find("#hits");
  const tops = new Map([...list.children].map((item) => [item.dataset.id, item.getBoundingClientRect().top]));
  const focused = list.contains(document.activeElement);
  const best = Math.max(...hits.map((hit) => hit.score));
  list.replaceChildren(...hits.map((hit, rank) => {
    const bar = element("i", "");
    bar.style.width = `${(100 * hit.score) / best || 0}%`;
    const button = element(
      "button", "",
      element("span", "quiet", `${rank + 1}`),
      element("span", "", hit.title || hit.id, " ", moveMark(hit.before, rank)),
      gradeMark(hit.grade),
      element("span", "number quiet", scoreText(hit.score)),
      element("span", "meter", bar),
    );
    button.ariaCurrent = hit.id === chosen;
    button.onclick = () => choose(hit.id);
    const item = element("li", "", button);
    item.dataset.id = hit.id;
    return item;
  }));
  if (focused) list.querySelector('[aria-current="true"]')?.focus();
  if (calm.matches) return;
  // Each hit glides from where it stood, so that the eye can follow it.
  const shifts = [...list.children].map((item) => [item, tops.get(item.dataset.id) - item.getBoundingClientRect().top]);
  for (const [item, shift] of shifts) {
    if (shift) item.animate({ translate: [`0 ${shift}px`, "0 0"] }, { duration: 220, easing: "ease-out" });
  }
}

function curveChart(name, title) {
  const line = (ink, more) => ({ data: [], showLine: true, pointRadius: 0, borderColor: themed(ink), ...more });
  return new Chart(find(`#${name} canvas`), {
    type: "scatter",
    data: {
      datasets: [
        line("up", { borderWidth: 2 }),
        line("quiet", { borderWidth: 1.5, borderDash: [4, 4] }),
        marker("rectRot", "mark", 6, null, null),
      ],
    },
    options: {
      events: [],
      scales: {
        x: axis(title, { min: 0, grid: { display: false }, ticks: { includeBounds: false } }),
        y: axis("score", { beginAtZero: true, ticks: { maxTicksLimit: 4 } }),
      },
    },
  });
}

const curveCharts = { saturation: curveChart("saturation", "times in the field"), length: curveChart("length", "terms in the field") };

function showCurves(curves) {
  find("#curves").hidden = !curves;
  for (const [name, chart] of Object.entries(curves ? curveCharts : {})) {
    const curve = curves[name];
    find(`#${name}`).hidden = !curve;
    if (!curve) continue;
    find(`#${name} .quiet`).textContent = `“${curves.term}” in ${curves.field}`;
    const [now, baseline, point] = chart.data.datasets;
    now.data = curve.x.map((x, place) => ({ x, y: curve.now[place] }));
    baseline.data = curve.x.map((x, place) => ({ x, y: curve.baseline[place] }));
    point.data = [{ x: curve.point[0], y: curve.point[1] }];
    chart.options.scales.x.max = curve.x.at(-1);
    chart.update();
  }
}

let curvesDue;
function showChosen(hit, chosen) {
  find("#chosen").hidden = !hit;
  if (!hit) return;
  find("#chosen-title").textContent = hit.title || hit.id;
  find("#excerpt").textContent = chosen.excerpt;
  find("#parts").replaceChildren(...(hit.parts.length ? [partsTable(hit.parts)] : []));
  for (const button of findAll("#grades [data-grade]")) button.ariaPressed = +button.dataset.grade === hit.grade;
  // The curves wait until the hits and the measure are on the screen.
  clearTimeout(curvesDue);
  curvesDue = setTimeout(showCurves, 0, chosen.curves);
}
