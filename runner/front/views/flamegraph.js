// Zoom and search. Click a box to zoom, press / or Ctrl-F to search, and Escape to undo both.
const [reset, search, statusLine] = ["reset", "search", "status"].map(id => document.getElementById(id));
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
let pattern = "";

function fit(name, width) {
  const room = Math.floor((width - 2 * inset) / characterWidth), characters = Array.from(name);
  if (room < 3) return "";
  return characters.length <= room ? name : characters.slice(0, room - 2).join("") + "..";
}

function zoom(focus) {
  const scale = span / (focus.end - focus.start);
  reset.classList.toggle("hidden", focus.depth === 0);
  for (const box of boxes) {
    const start = Math.max(box.start, focus.start), end = Math.min(box.end, focus.end);
    box.element.classList.toggle("hidden", end <= start);
    box.element.classList.toggle("outer", box.depth < focus.depth);
    if (end <= start) continue;
    const x = left + (start - focus.start) * scale, width = (end - start) * scale;
    box.rect.setAttribute("x", x);
    box.rect.setAttribute("width", width);
    box.label.setAttribute("x", x + inset);
    box.label.textContent = fit(box.name, width);
  }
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

function ask() {
  find(prompt("Search for a name or a regular expression", pattern) ?? pattern);
}

if (boxes.length) {
  for (const box of boxes) {
    box.element.onclick = () => zoom(box);
    box.element.onmouseenter = () => statusLine.textContent = box.title;
    box.element.onmouseleave = () => statusLine.textContent = "";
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
