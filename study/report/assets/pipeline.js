
// A Pipeline draws the cycles of one compute unit. Only the rows in view are drawn.
class Pipeline {
  static ruler = 22;
  static tallest = 518;

  constructor(card) {
    this.card = card;
    this.data = dataOf(card);
    this.viewport = card.querySelector(".viewport");
    this.canvas = card.querySelector("canvas");
    this.control = name => card.querySelector(`[name=${name}]`);
    this.steps = this.data.steps.map(([wave, inst, lanes, begin, issue, done, ...packed]) => {
      const step = {wave, lanes, begin, end: begin, issued: issue >= 0, text: this.data.code[inst], spans: []};
      for (let i = 0; i < packed.length; i += 2) {
        step.spans.push({reason: this.data.reasons[packed[i]], from: step.end, to: step.end += packed[i + 1]});
      }
      return Object.assign(step, {issue: begin + issue, done: done < 0 ? 0 : begin + done, end: Math.max(step.end, begin + 1)});
    });
    this.data.waves.forEach((wave, i) => this.control("wave").add(new Option(wave.name, i)));
    this.listen();
    this.arrange();
  }

  // arrange deals the steps into rows, and shows them all.
  arrange() {
    const kind = this.control("rows").value, only = Number(this.control("wave").value), {waves} = this.data;
    const rows = new Map();
    this.first = Infinity;
    this.last = 0;
    for (const step of this.steps.filter(step => only < 0 || step.wave === only)) {
      const wave = waves[step.wave], label = {slot: wave.slot, wave: wave.name, step: step.text}[kind];
      const key = kind === "step" ? step : label;
      if (!rows.has(key)) rows.set(key, {label, order: wave.order, steps: []});
      rows.get(key).steps.push(step);
      this.first = Math.min(this.first, step.begin);
      this.last = Math.max(this.last, step.end, step.done);
    }
    this.rows = [...rows.values()];
    if (kind === "slot") this.rows.sort((a, b) => a.order[0] - b.order[0] || a.order[1] - b.order[1]);
    this.byStep = kind === "step";
    this.margin = this.byStep ? 380 : 190;
    this.rowHeight = this.rows.length > 16 ? 15 : 22;
    const height = Pipeline.ruler + this.rows.length * this.rowHeight;
    this.canvas.parentElement.style.height = height + "px";
    this.canvas.style.height = Math.min(height, Pipeline.tallest) + "px";
    this.viewport.scrollTop = 0;
    this.fit();
  }

  // fit shows all that was recorded in full or, with a row for each instruction, those in view.
  fit() {
    const steps = this.byStep ? this.visible().map(([row]) => row.steps[0]) : [];
    if (steps.length === 0) return this.show(this.first, Math.min(this.last, this.data.horizon || Infinity) - this.first);
    const from = steps[0].begin;
    this.show(from, Math.max(...steps.map(step => Math.max(step.end, step.done))) - from);
  }

  show(from, cycles, fitted = true) {
    this.fitted = fitted;
    this.cycles = Math.max(Math.min(cycles, this.last - this.first), 12);
    this.from = Math.max(Math.min(from, this.last - this.cycles), this.first);
    this.draw();
  }

  zoom(factor, about = this.from + this.cycles / 2) {
    factor = Math.max(factor, 12 / this.cycles);
    this.show(about - (about - this.from) * factor, this.cycles * factor, false);
  }

  get scale() { return (this.canvas.clientWidth - this.margin - 8) / this.cycles; }

  cycleAt(x) { return this.from + (x - this.margin) / this.scale; }

  // visible returns the rows in view, each with its top.
  visible() {
    const top = this.viewport.scrollTop, first = Math.floor(top / this.rowHeight);
    return this.rows.slice(first, first + Math.ceil(this.canvas.clientHeight / this.rowHeight))
      .map((row, i) => [row, Pipeline.ruler + (first + i) * this.rowHeight - top]);
  }

  draw() {
    const {canvas, margin, scale, rowHeight} = this, width = canvas.clientWidth, height = canvas.clientHeight;
    Object.assign(canvas, {width: width * devicePixelRatio, height: height * devicePixelRatio});
    const pen = canvas.getContext("2d"), style = getComputedStyle(this.card), x = cycle => margin + (cycle - this.from) * scale;
    const fill = (colour, ...box) => { pen.fillStyle = colour; pen.fillRect(...box); };
    const write = (colour, ...text) => { pen.fillStyle = colour; pen.fillText(...text); };
    const [card, line, quiet] = ["--card", "--line", "--quiet"].map(name => style.getPropertyValue(name));
    const swatches = this.card.querySelectorAll(".legend i");
    this.data.reasons?.forEach((reason, i) => {
      reason.colour = getComputedStyle(swatches[i]).backgroundColor;
      const [red, green] = reason.colour.match(/\d+/g);
      reason.ink = 0.3 * red + 0.7 * green < 130 ? "white" : "black";
    });
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px ui-monospace, monospace";
    const letter = pen.measureText("0").width, ticks = this.ticks(), rows = this.visible();
    for (const cycle of ticks) fill(line, x(cycle), 0, 1, height);

    for (const [row, top] of rows) {
      for (const step of row.steps.filter(step => x(Math.max(step.end, step.done)) > margin && x(step.begin) < width)) {
        if (this.byStep && step.done) fill(quiet, x(step.issue), top + rowHeight / 2 - 1, (step.done - step.issue) * scale, 2);
        if (step.spans.length === 0) fill(quiet, x(step.begin), top + 1, Math.max(scale, 1), rowHeight - 2);
        for (const {reason, from, to} of step.spans) {
          const left = Math.max(x(from), margin), length = Math.min(x(to), width) - left;
          if (length <= 0) continue;
          // A gap tells instructions apart where there is room for one.
          fill(reason.colour, left, top + 1, length > 3 ? length - 0.7 : length + 0.4, rowHeight - 2);
          const label = this.byStep || reason.family !== "issue" ? reason.name : step.text.split(/\s+/)[1];
          if (label?.length * letter + 6 < length) write(reason.ink, label, left + 3, top + rowHeight / 2 + 4);
        }
      }
    }
    fill(card, 0, 0, margin, height);
    for (const [row, top] of rows) write(quiet, row.label.slice(0, (margin - 12) / letter), 6, top + rowHeight / 2 + 4);
    fill(card, 0, 0, width, Pipeline.ruler);
    write(quiet, "cycles since launch", 6, 14);
    for (const cycle of ticks) write(quiet, cycle.toLocaleString("en"), x(cycle), 14);
  }

  ticks() {
    const least = 90 / this.scale, decade = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
    const step = decade * ([1, 2, 5].find(n => n * decade >= least) ?? 10), first = Math.ceil(this.from / step);
    return Array.from({length: Math.floor((this.from + this.cycles) / step) - first + 1}, (_, i) => (first + i) * step);
  }

  // stepAt returns the step under the pointer, and its span there.
  stepAt({offsetX, offsetY}) {
    const row = this.rows[Math.floor((offsetY - Pipeline.ruler + this.viewport.scrollTop) / this.rowHeight)];
    if (!row || offsetY < Pipeline.ruler) return [];
    const cycle = offsetX < this.margin ? NaN : this.cycleAt(offsetX);
    const step = this.byStep ? row.steps[0] : row.steps.find(step => step.begin <= cycle && cycle < step.end);
    return [step, step?.spans.find(span => span.from <= cycle && cycle < span.to)];
  }

  explain(step, span) {
    const wave = this.data.waves[step.wave], count = n => n.toLocaleString("en") + (n === 1 ? " cycle" : " cycles");
    const spans = step.spans.map(s => `${s === span ? "▸" : "·"} ${count(s.to - s.from)} ${s.reason.doing} (${s.reason.name})`);
    const issue = step.issued ? `Issued in cycle ${step.issue.toLocaleString("en")} with ${step.lanes} lanes` : "Never issued";
    return [step.text, `${wave.name}; ${wave.slot}`, ...spans, issue + (step.done ? `; complete ${count(step.done - step.issue)} later` : "")].join("\n");
  }

  listen() {
    const {canvas, viewport, control} = this;
    const pan = cycles => this.show(this.from + cycles, this.cycles, false);
    control("rows").onchange = control("wave").onchange = () => this.arrange();
    control("in").onclick = () => this.zoom(1 / 2);
    control("out").onclick = () => this.zoom(2);
    control("fit").onclick = () => this.fit();
    viewport.onscroll = () => this.fitted ? this.fit() : this.draw();
    viewport.onkeydown = ({key}) => ({
      "+": () => this.zoom(1 / 2), "-": () => this.zoom(2), ArrowLeft: () => pan(-this.cycles / 8), ArrowRight: () => pan(this.cycles / 8),
    })[key]?.();
    canvas.onwheel = event => {
      if (event.ctrlKey || event.metaKey) this.zoom(1.01 ** Math.max(-50, Math.min(event.deltaY, 50)), this.cycleAt(event.offsetX));
      else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(event.deltaX / this.scale);
      else return;
      event.preventDefault();
    };
    let dragged = 0, lastX = 0;
    canvas.onpointerdown = event => { dragged = 0; lastX = event.clientX; };
    canvas.onpointermove = event => {
      if (event.buttons) {
        dragged += Math.abs(lastX - event.clientX);
        pan((lastX - event.clientX) / this.scale);
      }
      lastX = event.clientX;
      const [step, span] = this.stepAt(event);
      canvas.dataset.tip = step && !event.buttons ? this.explain(step, span) : "";
    };
    canvas.onclick = event => {
      const [step] = this.stepAt(event);
      if (!step || dragged > 3 || this.byStep) return;
      control("rows").value = "step";
      control("wave").value = step.wave;
      this.arrange();
      viewport.scrollTop = (this.rows.findIndex(row => row.steps[0] === step) - 8) * this.rowHeight;
    };
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => canvas.clientWidth && this.draw());
  }
}

// A pipeline is unpacked when it is first shown, and drawn again when its width changes.
const widths = new ResizeObserver(entries => {
  for (const {target: card, contentRect} of entries.filter(entry => entry.contentRect.width > 0)) {
    if (card.width !== contentRect.width) requestAnimationFrame(() => (card.pipeline ??= new Pipeline(card)).draw());
    card.width = contentRect.width;
  }
});
for (const card of document.querySelectorAll(".pipeline")) {
  if (card.clientWidth > 0) card.pipeline = new Pipeline(card);
  widths.observe(card);
}
