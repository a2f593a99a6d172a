const percent = (share) => (100 * share).toFixed(1) + "%";
const usd = (amount) => {
  const digits = amount < 0.1 ? 4 : 2;
  return "$" + amount.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
};
const lines = [
  ["in range", "in_range", percent],
  ["false escalations", "false_escalation", percent],
  ["missed escalations", "missed_escalation", percent],
  ["sent to fast", "fast", percent],
  ["sent to advanced", "advanced", percent],
  ["heavy turns on fast", "heavy_on_fast", percent],
  ["model switches", "switches", String],
  ["cost", "cost", usd],
].filter(([, name]) => data.names.includes(name) && data.wholes[name] !== 0);

function figuresAt(point) {
  const cell = point.reduce((cell, index, axis) => cell * data.axes[axis][1].length + index, 0);
  const row = data.rows[data.index[cell]];
  return Object.fromEntries(data.names.map((name, column) => [name, row[column] / (data.wholes[name] ?? 1)]));
}

const inputs = data.axes.map(([name, values], axis) => {
  const numeric = typeof values[0] === "number";
  const input = document.createElement(numeric ? "input" : "select");
  if (numeric) Object.assign(input, { type: "range", min: 0, max: values.length - 1 });
  else values.forEach((value, index) => input.add(new Option(value, index)));
  Object.assign(input, { id: name, value: data.start[axis], oninput: show });
  const label = document.createElement("label");
  label.append(name, input, document.createElement("output"));
  document.getElementById("controls").append(label);
  return input;
});

function show() {
  const point = inputs.map((input) => Number(input.value));
  inputs.forEach((input, axis) => {
    if (input.type === "range") input.nextSibling.textContent = data.axes[axis][1][point[axis]];
  });
  const columns = [["your choice", figuresAt(point)], ...data.marked];
  const table = document.getElementById("figures");
  table.replaceChildren();
  for (const [heading, name, format] of [[""], ...lines]) {
    const row = table.insertRow();
    for (const text of [heading, ...columns.map(([title, figures]) => format ? format(figures[name]) : title)]) {
      row.appendChild(document.createElement(format ? "td" : "th")).textContent = text;
    }
  }
}
document.getElementById("still").remove();
show();
