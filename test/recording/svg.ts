/** Turns the screens of a terminal into an animated SVG, which a README can show without a script. */
const [CELL, LINE, MARGIN] = [8.4, 18, 14];
const [BACKGROUND, TEXT] = ["#16181d", "#d8dbe2"];
const NAMED = ["#16181d", "#e06c75", "#98c379", "#e5c07b", "#61afef", "#c678dd", "#56b6c2", "#d8dbe2"];

const escaped = (text) => text.replace(/[&<>]/g, (char) => `&#${char.charCodeAt(0)};`);

function paletteColour(index) {
  if (index < 16) return NAMED[index % 8];
  const cube = [36, 6, 1].map((step) => Math.floor((index - 16) / step) % 6).map((level) => level && 55 + 40 * level);
  return `rgb(${index < 232 ? cube : Array(3).fill(8 + 10 * (index - 232))})`;
}

/** Of the codes that set a style, only the text's colour is kept. */
function colourAfter(colour, sequence) {
  for (const codes = sequence.split(";").map(Number); codes.length > 0;) {
    const code = codes.shift();
    if (code === 38 || code === 48) {
      const given = codes.shift() === 5 ? paletteColour(codes.shift()) : `rgb(${codes.splice(0, 3)})`;
      if (code === 38) colour = given;
    } else if (code === 0 || code === 39) colour = TEXT;
    else if (/^[39][0-7]$/.test(`${code}`)) colour = NAMED[code % 10];
  }
  return colour;
}

/** Each run of one colour is put at its column, since a font may draw a symbol wider than a cell. */
function* rowsOf(screen) {
  let colour = TEXT;
  for (const line of screen.split("\n")) {
    let [row, column] = ["", 0];
    // deno-lint-ignore no-control-regex
    for (const [index, part] of line.split(/\x1b\[([\d;]*)m/).entries()) {
      const { length } = [...part];
      if (index % 2 === 1) colour = colourAfter(colour, part);
      else if (part.trim()) {
        const place = `x="${(column * CELL).toFixed(1)}" textLength="${(length * CELL).toFixed(1)}"`;
        row += `<text ${place} fill="${colour}">${escaped(part)}</text>`;
      }
      if (index % 2 === 0) column += length;
    }
    yield row;
  }
}

/** `frames` are `{ screen, seconds }`. They stand side by side, and the strip jumps from one to the next. */
export function animatedSvg(frames, columns, rows, title) {
  const [width, height] = [Math.ceil(columns * CELL) + 2 * MARGIN, rows * LINE + 2 * MARGIN];
  const total = frames.reduce((sum, { seconds }) => sum + seconds, 0);
  const [ids, steps] = [new Map(), []];
  let elapsed = 0;
  const strip = frames.map(({ screen, seconds }, index) => {
    steps.push(`${(100 * elapsed / total).toFixed(2)}%{transform:translateX(${-index * width}px)}`);
    elapsed += seconds;
    const used = [...rowsOf(screen)].map((row, at) =>
      row && `<use href="#r${ids.getOrInsert(row, ids.size)}" y="${at * LINE}"/>`
    );
    return `<g transform="translate(${index * width + MARGIN} ${MARGIN + 13})">${used.join("")}</g>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" role="img">
<title>${escaped(title)}</title>
<style>text{font:14px ui-monospace,Menlo,Consolas,"DejaVu Sans Mono",monospace;white-space:pre}
#strip{animation:play ${total.toFixed(1)}s step-end infinite}@keyframes play{${steps.join("")}}</style>
<defs>${[...ids].map(([row, id]) => `<g id="r${id}">${row}</g>`).join("\n")}</defs>
<rect width="100%" height="100%" rx="8" fill="${BACKGROUND}"/>
<g id="strip">${strip.join("\n")}</g>
</svg>
`;
}
