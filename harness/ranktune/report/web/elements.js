// Pieces that the report and the lab share. Text only ever enters the page as a text node.

const find = (selector) => document.querySelector(selector);
const findAll = (selector) => [...document.querySelectorAll(selector)];

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.filter((child) => child !== null));
  return node;
}

function changeText(change) {
  if (Math.abs(change) < 1e-9) return "–";
  return `${change > 0 ? "▲" : "▼"} ${Math.abs(change).toFixed(3)}`;
}

const changeClass = (change) => (Math.abs(change) < 1e-9 ? "quiet" : change > 0 ? "up" : "down");
const scoreText = (score) => (Math.abs(score) < 1 ? score.toFixed(3) : score.toFixed(2));

function gradeMark(grade) {
  if (grade === null) return element("span", "grade unjudged", "unjudged");
  return element("span", grade > 0 ? "grade relevant" : "grade", `grade ${+grade.toFixed(2)}`);
}

// Ranks count from 0, and -1 stands for a hit that was not on the earlier page.
function moveMark(before, now) {
  if (before === now) return null;
  if (before < 0) return element("span", "move up", "new");
  const rose = before > now;
  return element("span", `move ${rose ? "up" : "down"}`, `${rose ? "▲" : "▼"}${Math.abs(before - now)}`);
}

function partsTable(parts) {
  const largest = Math.max(...parts.map(([, , share]) => Math.abs(share)));
  const rows = parts.map(([term, field, share]) => {
    const bar = element("i", "");
    bar.style.width = `${(100 * Math.abs(share)) / largest}%`;
    return element(
      "tr", "",
      element("td", "", term),
      element("td", "", field),
      element("td", "", element("span", "meter", bar)),
      element("td", "number", scoreText(share)),
    );
  });
  return element("table", "parts", ...rows);
}
