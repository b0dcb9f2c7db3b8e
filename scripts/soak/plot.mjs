const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [760, 340, 50, 120, 40, 40];
const COLOURS = { "No maintenance": "#b3261e", "Plain recipe": "#a86400", memtend: "#0b6bcb" };

/** An SVG of the wrong facts served on each day of uptime. */
export function plot(results, days) {
  const most = Math.max(...results.flatMap(({ ledger }) => [...ledger.wrong.values()]));
  const step = most > 100 ? 50 : 10;
  const top = Math.ceil(most / step) * step;
  const x = (day) => Math.round(LEFT + (day / days) * (WIDTH - LEFT - RIGHT));
  const y = (count) => Math.round(HEIGHT - BOTTOM - (count / top) * (HEIGHT - TOP - BOTTOM));
  const ticks = (last, every) => Array.from({ length: Math.floor(last / every) + 1 }, (_, index) => index * every);
  const label = (left, down, words, style) => `<text x="${left}" y="${down}" ${style}>${words}</text>`;
  const title = "Wrong facts served each day (simulated workload)";
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" font-family="sans-serif" font-size="13">`,
    `<title>${title}</title>`,
    `<rect width="${WIDTH}" height="${HEIGHT}" fill="#fff"/>`,
    label(LEFT, 22, title, 'font-weight="bold"'),
    ...ticks(top, step).flatMap((count) => [
      `<path d="M${LEFT} ${y(count)}H${WIDTH - RIGHT}" stroke="#ddd"/>`,
      label(LEFT - 8, y(count) + 4, count, 'text-anchor="end"'),
    ]),
    ...ticks(days, days > 100 ? 60 : 10).map((day) => label(x(day), HEIGHT - 18, `day ${day}`, 'text-anchor="middle"')),
    ...results.flatMap(({ title: name, ledger }) => {
      const points = [...ledger.wrong].map(([day, count]) => [x(day), y(count)]);
      return [
        `<polyline points="${points.join(" ")}" fill="none" stroke="${COLOURS[name]}" stroke-width="2"/>`,
        label(WIDTH - RIGHT + 6, points.at(-1)[1] + 4, name, `fill="${COLOURS[name]}"`),
      ];
    }),
    "</svg>\n",
  ].join("\n");
}
