// Fits the graph to the window. Click a box to zoom, press / or Ctrl-F to search, and Escape to undo both.
const [reset, search, statusLine, legend] =
  ["reset", "search", "status", "legend"].map(id => document.getElementById(id));
const picture = document.documentElement, mostRow = 48;
const boxes = Array.from(document.querySelectorAll("g"), element => {
  const [title, rect, label] = element.children;
  const { depth, start, value } = element.dataset;
  return {
    element, rect, label,
    title: title.textContent,
    name: title.textContent.slice(0, title.textContent.lastIndexOf(" (")),
    depth: +depth, start: +start, end: +start + +value,
  };
});
const rows = boxes.reduce((most, box) => Math.max(most, box.depth + 1), 1);
let pattern = "", focused = boxes[0], span;

function fit(name, width) {
  const room = Math.floor((width - 2 * inset) / characterWidth), characters = Array.from(name);
  if (room < 3) return "";
  return characters.length <= room ? name : characters.slice(0, room - 2).join("") + "..";
}

function zoom(focus) {
  focused = focus;
  const scale = span / (focus.end - focus.start);
  reset.classList.toggle("hidden", focus.depth === 0);
  for (const box of boxes) {
    const start = Math.max(box.start, focus.start), end = Math.min(box.end, focus.end);
    box.element.classList.toggle("hidden", end <= start);
    box.element.classList.toggle("outer", box.depth < focus.depth);
    if (end <= start) continue;
    const x = margin + (start - focus.start) * scale, width = (end - start) * scale;
    box.rect.setAttribute("x", x);
    box.rect.setAttribute("width", width);
    box.label.setAttribute("x", x + inset);
    box.label.textContent = fit(box.name, width);
  }
}

// A graph that is too tall hangs from the top, so that the first screen shows its widest boxes.
function arrange() {
  const room = innerHeight - heading - margin, hangs = rows * leastRow > room;
  const row = Math.max(leastRow, Math.min(mostRow, room / rows));
  picture.removeAttribute("viewBox");
  picture.setAttribute("width", "100%");
  picture.setAttribute("height", hangs ? heading + rows * row + margin : "100%");
  span = picture.getBoundingClientRect().width - 2 * margin;
  for (const text of [search, legend]) text.setAttribute("x", margin + span);
  for (const box of boxes) {
    const y = heading + (hangs ? box.depth * row : room - (box.depth + 1) * row);
    box.rect.setAttribute("y", y);
    box.rect.setAttribute("height", row - 1);
    box.label.setAttribute("y", y + row / 2 + 3.5);
  }
  zoom(focused);
}

function matcher(text) {
  try {
    const expression = new RegExp(text);
    return name => name.includes(text) || expression.test(name);
  } catch {
    return name => name.includes(text);
  }
}

// Boxes come before those above them, so a match within a match is counted once.
function find(text) {
  const matches = matcher(pattern = text);
  let sum = 0, counted = 0;
  for (const box of boxes) {
    const found = text !== "" && box.depth > 0 && matches(box.name);
    box.element.classList.toggle("found", found);
    if (found && box.start >= counted) {
      sum += box.end - box.start;
      counted = box.end;
    }
  }
  search.textContent = text ? `Found ${(100 * sum / boxes[0].end).toFixed(1)}%` : "Search";
}

// The status line and the legend share a row.
function tell(text) {
  statusLine.textContent = text;
  legend.classList.toggle("hidden", text !== "");
}

function ask() {
  find(prompt("Search for a name or a regular expression", pattern) ?? pattern);
}

if (boxes.length) {
  arrange();
  addEventListener("resize", arrange);
  for (const box of boxes) {
    box.element.onclick = () => zoom(box);
    box.element.onmouseenter = () => tell(box.title);
    box.element.onmouseleave = () => tell("");
  }
  search.classList.remove("hidden");
  search.onclick = ask;
  reset.onclick = () => zoom(boxes[0]);
  addEventListener("keydown", event => {
    if (event.key === "Escape") {
      zoom(boxes[0]);
      find("");
    } else if (event.key === "/" || (event.key === "f" && (event.ctrlKey || event.metaKey))) {
      event.preventDefault();
      ask();
    }
  });
}
