// Which method buys the most accuracy and reduction for its time?

import { chart } from "./chart.js";
import { bar, html, menu, note, table } from "./dom.js";

export function studyView(data, state) {
  const dataset = menu("Data set", ["All data sets", ...data.datasets], (at) =>
    state.set({ dataset: at ? data.datasets[at - 1] : null }),
  );
  const forest = menu("Forest", data.forests, (at) => state.set({ forest: data.forests[at] }));
  const choose = () => state.set({ methods: data.methods.filter((_, at) => boxes[at].checked) });
  const boxes = data.methods.map(() => html("input", { type: "checkbox", onchange: choose }));
  const results = html("div", { class: "rnb-columns" });

  function update() {
    const methods = state.get("methods");
    dataset.select.selectedIndex = data.datasets.indexOf(state.get("dataset")) + 1;
    forest.select.selectedIndex = data.forests.indexOf(state.get("forest"));
    boxes.forEach((box, at) => (box.checked = methods.includes(data.methods[at])));
    const panel = data.panels[dataset.select.selectedIndex][state.get("forest")];
    const shown = panel.rows.filter(({ method }) => methods.includes(method));
    const plot = chart("Accuracy against time", panel.across, panel.up);
    plot.draw(
      shown.flatMap(({ method, place, x, y }) => [
        plot.dot(x, y, 9, "rnb-badge", method),
        plot.text(plot.x(x), plot.y(y) + 4, place),
      ]),
    );
    const rows = shown.map((row) => [
      row.place,
      row.method,
      row.score,
      row.time,
      bar(row.reduction, row.removed),
    ]);
    const header = ["No.", "Method", data.metric, "Time", "Removed"];
    results.replaceChildren(plot.element, table(header, rows, { class: "rnb-medians" }));
  }

  const labels = boxes.map((box, at) => html("label", {}, box, data.methods[at]));
  const parts = [
    html("div", { class: "rnb-tools" }, dataset.element, forest.element),
    html("div", { class: "rnb-tools", role: "group", "aria-label": "Methods" }, labels),
    results,
    note(
      "Medians over the finished runs. Data sets differ more than methods do, so a method " +
        "that did not finish on the same ones as the others is listed only under each data set.",
    ),
  ];
  return { parts, update };
}
