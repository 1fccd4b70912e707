// Chart.js in the page's own colours. They are read at each drawing, as the theme may change.

const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
const themed = (name) => () => colour(name);

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.locale = "en";
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.plugins.legend.display = false;
Chart.defaults.plugins.tooltip.displayColors = false;

function axis(title, more = {}) {
  return {
    type: "linear",
    title: { display: Boolean(title), text: title, padding: 0, color: themed("quiet") },
    grid: { color: themed("line"), tickLength: 4 },
    border: { display: false },
    ...more,
    ticks: { color: themed("quiet"), maxTicksLimit: 6, maxRotation: 0, padding: 2, ...more.ticks },
  };
}

function marker(pointStyle, fill, pointRadius, x, y) {
  return {
    type: "scatter", data: x === null || y === null ? [] : [{ x, y }], clip: false, order: pointRadius - 100,
    pointStyle, pointRadius, pointHoverRadius: pointRadius, borderWidth: 2,
    backgroundColor: themed(fill), borderColor: themed("ink"),
  };
}

function redrawCharts() {
  for (const chart of Object.values(Chart.instances)) {
    chart.resize();
    chart.update();
  }
}
for (const media of ["(prefers-color-scheme: dark)", "print"]) {
  matchMedia(media).addEventListener("change", redrawCharts);
}
