const share = (count, of) => (100 * count / of).toFixed(1) + "%";
const usd = (amount) => amount < 0 ? "unknown" : "$" + amount.toFixed(amount < 0.1 ? 4 : 2);
const lines = [
  ...(data.labelled ? [
    ["in range", (f) => share(f.in_range, data.labelled)],
    ["false escalations", (f) => share(f.false_escalation, data.labelled)],
    ["missed escalations", (f) => share(f.missed_escalation, data.labelled)],
  ] : []),
  ["sent to fast", (f) => share(f.fast, data.turns)],
  ["sent to advanced", (f) => share(f.advanced, data.turns)],
  ["model switches", (f) => f.switches],
  ...(data.names.includes("cost") ? [["cost", (f) => usd(f.cost)]] : []),
];

function figuresAt(point) {
  const cell = point.reduce((cell, index, axis) => cell * data.axes[axis][1].length + index, 0);
  return Object.fromEntries(data.rows[data.index[cell]].map((value, column) => [data.names[column], value]));
}

const inputs = data.axes.map(([name, values], axis) => {
  const numeric = typeof values[0] === "number";
  const input = document.createElement(numeric ? "input" : "select");
  if (numeric) Object.assign(input, { type: "range", min: 0, max: values.length - 1 });
  else values.forEach((value, index) => input.add(new Option(value, index)));
  Object.assign(input, { id: name, value: data.current[axis], oninput: show });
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
  const columns = [["your choice", point], ["current", data.current]];
  if (String(data.recommended) !== String(data.current)) columns.push(["recommended", data.recommended]);
  const table = document.getElementById("figures");
  table.replaceChildren();
  for (const [name, format] of [["", null], ...lines]) {
    const row = table.insertRow();
    for (const text of [name, ...columns.map(([title, at]) => format ? format(figuresAt(at)) : title)]) {
      row.appendChild(document.createElement(format ? "td" : "th")).textContent = text;
    }
  }
}
show();
