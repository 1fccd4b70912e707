// The lab's controls. The tab holds its own state and sends all of it with each request.

const view = { model: "", setting: {}, query: "", text: "", doc: "" };
let about = {};
let shown = { hits: [] };

async function ask(action, body = view) {
  const response = await fetch(`/${action}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${location.hash.slice(1)}`, "Content-Type": "application/json" },
    body: JSON.stringify(body),
    keepalive: action === "rate",
  }).catch(() => {
    throw new Error("The lab has stopped. Start it again, and open the address that it prints.");
  });
  const answer = await response.json().catch(() => ({ error: "The lab failed; its terminal says why." }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function complain(error) {
  find("#error").hidden = !error;
  find("#error").textContent = error?.message ?? "";
}

// One request is under way at a time, and the latest state follows it, so a drag never queues up.
let [ranking, stale] = [false, false];
async function refresh() {
  stale = true;
  if (ranking) return;
  document.body.ariaBusy = ranking = true;
  while (stale) {
    stale = false;
    const asked = { query: view.query, text: view.text };
    try {
      shown = { ...(await ask("rank")), ...asked };
      complain(null);
    } catch (error) {
      shown = { hits: [], measure: shown.measure, failed: true };
      complain(error);
    }
    show();
  }
  document.body.ariaBusy = ranking = false;
}

function show() {
  const hit = shown.hits.find(({ id }) => id === shown.chosen.id);
  showMeasure(about.metric, shown.measure);
  showHits(shown.hits, hit?.id, choose);
  showChosen(hit, shown.chosen);
  find("#empty").hidden = shown.hits.length > 0 || Boolean(shown.failed);
  find("#empty").textContent = view.text.trim() ? "No document matches." : "Type a query, or pick one.";
}

function choose(doc) {
  view.doc = doc;
  refresh();
}

// Keys may come faster than answers, so the hit last asked for counts, not the one last drawn.
const chosenId = () => (shown.hits.some(({ id }) => id === view.doc) ? view.doc : shown.chosen?.id);

let rating = Promise.resolve();
function rate(grade) {
  const sent = { query: shown.query, text: shown.text, doc: chosenId(), grade };
  if (sent.doc === undefined) return;
  view.doc = sent.doc;
  rating = rating.then(async () => {
    try {
      await ask("rate", sent);
      find("#saved").textContent = `${grade === null ? "Removed from" : "Saved to"} ${about.ratings}`;
      refresh();
    } catch (error) {
      find("#saved").textContent = "Not saved.";
      complain(new Error(`The rating was not saved. ${error.message}`));
    }
  });
}

function slider({ name, low, high, step, baseline }) {
  const start = view.setting[name] ?? baseline;
  const input = Object.assign(element("input", ""), { type: "range", name, min: low, max: high, step });
  const output = element("output", "", `${start}`);
  input.value = start;
  input.oninput = () => {
    output.textContent = view.setting[name] = input.valueAsNumber;
    refresh();
  };
  const label = element("span", "", element("code", "", name), " ", element("span", "quiet", `from ${baseline}`));
  return element("label", "slider", label, output, input);
}

async function useModel(model, setting) {
  try {
    const sliders = await ask("sliders", { model });
    const kept = sliders.filter(({ name, low, high }) => setting[name] >= low && setting[name] <= high);
    Object.assign(view, { model, setting: Object.fromEntries(kept.map(({ name }) => [name, setting[name]])) });
    const none = element("p", "quiet", "This model has no parameters.");
    find("#sliders").replaceChildren(...(sliders.length ? sliders.map(slider) : [none]));
    refresh();
  } catch (error) {
    complain(error);
  }
  find("#model").value = view.model;
}

function useQuery(query, text) {
  Object.assign(view, { query, text, doc: "" });
  find("#known").value = "";
  find("#saved").textContent = "";
  if (find("#text").value !== text) find("#text").value = text;
}

async function download(name) {
  try {
    const href = URL.createObjectURL(new Blob([(await ask("export"))[name]], { type: "application/json" }));
    Object.assign(element("a", ""), { href, download: name }).click();
  } catch (error) {
    complain(error);
  }
}

function onKey(event) {
  if (event.target.matches("select, #text") || event.ctrlKey || event.metaKey || event.altKey) return;
  const step = { j: 1, k: -1 }[event.key];
  const next = step && shown.hits[shown.hits.findIndex(({ id }) => id === chosenId()) + step];
  if (next) choose(next.id);
  else if (/^\d$/.test(event.key) && +event.key <= about.top_grade) rate(+event.key);
  else if (event.key === "x") rate(null);
}

function gradeButton(text, grade) {
  const button = element("button", "", text);
  if (grade !== null) button.dataset.grade = grade;
  button.onclick = () => rate(grade);
  return button;
}

async function start() {
  about = await ask("describe");
  const grades = Array.from({ length: about.top_grade + 1 }, (_, grade) => gradeButton(`${grade}`, grade));
  find("#grades").append(element("span", "quiet", "Rate"), ...grades, gradeButton("Undo", null));
  find("#top-grade").textContent = about.top_grade;
  find("#model").append(...about.models.map((name) => new Option(name)));
  about.queries.forEach(([, text], place) => find("#known").append(new Option(text.slice(0, 120), place)));

  find("#model").onchange = ({ target }) => {
    target.blur();
    useModel(target.value, view.setting);
  };
  find("#reset").onclick = () => useModel(about.models[0], {});
  find("#known").onchange = ({ target }) => {
    target.blur();
    useQuery(...about.queries[target.value]);
    refresh();
  };
  find("#text").oninput = ({ target }) => {
    useQuery("", target.value);
    refresh();
  };
  find("#text").onkeydown = ({ key, target }) => key === "Enter" && target.blur();
  for (const button of findAll("[data-file]")) button.onclick = () => download(button.dataset.file);
  addEventListener("keydown", onKey);
  // Another tab may have rated something meanwhile.
  addEventListener("focus", refresh);

  if (about.queries.length) useQuery(...about.queries[0]);
  await useModel(about.models[0], {});
}

addEventListener("hashchange", () => location.reload());
start().catch(complain);
