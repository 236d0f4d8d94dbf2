// Draws the charts that charts.py describes, with Chart.js. The page holds every number already.
"use strict";

(() => {
  const charts = new Map();
  const minus = (text) => text.replace("-", "−");
  const decimal = (options) => (value) => minus(value.toLocaleString("en-US", options));
  const FORMATS = {
    alpha: decimal({ maximumFractionDigits: 4, signDisplay: "exceptZero" }),
    count: decimal({ maximumFractionDigits: 0 }),
    money: decimal({ maximumFractionDigits: 2 }),
    percent: decimal({ style: "percent", maximumFractionDigits: 2 }),
    date: (value) => new Date(value * 1000).toISOString().slice(0, 10),
  };

  // A canvas knows no CSS variables, so an element works each colour out.
  function colour(name, opacity = 1) {
    const probe = document.body.appendChild(document.createElement("i"));
    probe.style.color = `var(--${name})`;
    const [red, green, blue] = getComputedStyle(probe).color.match(/[\d.]+/g);
    probe.remove();
    return `rgba(${red}, ${green}, ${blue}, ${opacity})`;
  }

  function datasets({ label, style, colour: name, points, notes }) {
    const solid = colour(name);
    const data = (column) => points.map((point) => ({ x: point[0], y: point[column] }));
    const line = { type: "line", label, notes, data: data(1), borderColor: solid, backgroundColor: solid, borderWidth: 2, pointRadius: points.length > 1 ? 0 : 4 };
    const edge = { ...line, borderWidth: 0, pointRadius: 0, pointHoverRadius: 0 };
    switch (style) {
      case "band":
        if (points.length === 1) {
          return [{ ...edge, data: [...data(1), ...data(2)], borderWidth: 14, borderColor: colour(name, 0.15) }];
        }
        return [
          { ...edge, label: `${label}, low` },
          { ...edge, label: `${label}, high`, data: data(2), fill: "-1", backgroundColor: colour(name, 0.15) },
        ];
      case "guide":
        return [{ ...edge, borderWidth: 1.5, borderDash: [5, 4], isGuide: true }];
      case "dashed":
        return [{ ...line, borderWidth: 1.5, borderDash: [5, 4] }];
      case "area":
        return [{ ...line, borderWidth: 1.5, fill: "origin", backgroundColor: colour(name, 0.14) }];
      case "dots":
        return [{ ...line, pointRadius: 4, pointHoverRadius: 6, clip: false }];
      case "bars":
        return [{ ...line, type: "bar", borderWidth: 0, borderRadius: 2, grouped: false, barPercentage: 0.9, categoryPercentage: 1 }];
      default:
        return [line];
    }
  }

  // Round numbers of seconds make no round dates, so these are spread evenly.
  function dateTicks({ min, max, chart }) {
    const gaps = Math.min(Math.floor(chart.width / 160), Math.floor((max - min) / 86400)) || 1;
    return Array.from({ length: gaps + 1 }, (_, index) => min + (index * (max - min)) / gaps);
  }

  function scale({ title, format, low, high, ticks }, isHorizontal, mostTicks = 8) {
    return {
      type: "linear",
      min: low ?? undefined,
      max: high ?? undefined,
      offset: false,
      bounds: isHorizontal ? "data" : "ticks",
      title: { display: Boolean(title), text: title },
      grid: { display: !isHorizontal, offset: false, color: colour("line"), drawTicks: false },
      border: { display: isHorizontal, color: colour("line") },
      ticks: {
        callback: FORMATS[format],
        align: format === "date" ? "inner" : "center",
        precision: format === "count" ? 0 : undefined,
        padding: 8,
        maxRotation: 0,
        maxTicksLimit: mostTicks,
        autoSkip: false,
        includeBounds: false,
      },
      afterBuildTicks(axis) {
        const values = format === "date" ? dateTicks(axis) : ticks;
        if (values) axis.ticks = values.map((value) => ({ value }));
        // The axis ends with the data, where a label could run into the last round one.
        const [first, second, last] = axis.ticks.slice(-3).map(({ value }) => value);
        if (last - second < 0.7 * (second - first)) axis.ticks.splice(-2, 1);
      },
      // One width for all, so that charts above each other line up.
      afterFit(axis) {
        if (!isHorizontal) axis.width = Math.max(axis.width, 62);
      },
    };
  }

  // The replay's place on the curve.
  const cursor = {
    id: "cursor",
    afterDatasetsDraw({ ctx, chartArea, scales, canvas }) {
      const place = canvas.closest("[data-cursor]")?.dataset.cursor;
      if (place === undefined) return;
      ctx.fillStyle = colour("seal");
      ctx.fillRect(scales.x.getPixelForValue(Number(place)) - 1, chartArea.top, 2, chartArea.height);
    },
  };

  function draw(figure) {
    const spec = JSON.parse(figure.querySelector("script").textContent);
    const isScattered = spec.series.some(({ style }) => style === "dots" || style === "bars");
    const pick = (event, _, chart) => {
      if (event.type !== "click") return;
      const detail = chart.scales.x.getValueForPixel(event.x);
      figure.dispatchEvent(new CustomEvent("pick", { detail, bubbles: true }));
    };
    const callbacks = {
      title: ([item]) => item && `${spec.x.title} ${FORMATS[spec.x.format](item.parsed.x)}`.trim(),
      label: ({ dataset, dataIndex, parsed }) => dataset.notes?.[dataIndex] ?? `${dataset.label}: ${FORMATS[spec.y.format](parsed.y)}`,
    };
    charts.get(figure)?.destroy();
    const chart = new Chart(figure.querySelector("canvas"), {
      type: "line",
      data: { datasets: spec.series.flatMap(datasets) },
      plugins: [cursor],
      options: {
        animation: false,
        maintainAspectRatio: false,
        onClick: pick,
        interaction: { mode: "nearest", axis: isScattered ? "xy" : "x", intersect: false },
        scales: { x: scale(spec.x, true), y: scale(spec.y, false, figure.matches(".short") ? 5 : 8) },
        plugins: { legend: { display: false }, tooltip: { callbacks, boxPadding: 4, filter: (item) => !item.dataset.isGuide } },
      },
    });
    charts.set(figure, chart);
    figure.classList.add("drawn");
  }

  function drawAll() {
    Chart.defaults.color = colour("soft");
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    document.querySelectorAll("figure.chart").forEach(draw);
  }

  drawAll();
  addEventListener("themechange", drawAll);
  addEventListener("cursormove", () => charts.forEach((chart) => chart.draw()));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
})();
