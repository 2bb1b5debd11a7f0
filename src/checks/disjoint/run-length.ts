const RUN = { least: 16, usual: 50, most: 200 }
/** Of 50 tokens of prose about 40 differ. Where they are single bytes, as Thai's are for GPT-2, under 20 do. */
const USUAL_VARIETY = 36
const SAMPLES = 1000

/** How many tokens make a long run in these ids. `widths` are those of the sides that are windows. */
export function usualRun(ids: Int32Array, widths: (number | undefined)[]): number {
  const varieties: number[] = []
  for (let at = 0; at + RUN.usual <= ids.length; at += Math.max(RUN.usual, Math.floor(ids.length / SAMPLES)))
    varieties.push(new Set(ids.subarray(at, at + RUN.usual)).size)
  const variety = varieties.sort((a, b) => a - b)[varieties.length >> 1] ?? USUAL_VARIETY
  const tens = Math.floor((RUN.usual / 10) * Math.max(1, USUAL_VARIETY / variety) ** 2)
  // Two windows of one text overlap by half of their width, at least.
  const halves = widths.map((width) => Math.floor((width ?? Infinity) / 2))
  return Math.max(RUN.least, Math.min(tens * 10, RUN.most, ...halves))
}
