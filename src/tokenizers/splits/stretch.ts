// What the tokens make of one stretch of a text, `[from, to)`.
import type { Spans } from './spans.js'

export function isLost({ lost }: Spans, from: number, to: number): boolean {
  return lost !== undefined && lost.subarray(from, to).includes(1)
}

/** The indexes of the tokens that hold some of it. */
export function tokensIn({ starts, ends }: Spans, from: number, to: number): number[] {
  const found: number[] = []
  for (let i = firstAbove(ends, from); i < starts.length && starts[i]! < to; i++)
    if (ends[i]! > starts[i]!) found.push(i)
  return found
}

/** The places inside it where one token ends and the next begins. A cut through a character is none. */
export function cutsIn(spans: Spans, from: number, to: number): number[] {
  const tokens = tokensIn(spans, from, to)
  return tokens.flatMap((token, i) =>
    i > 0 && spans.ends[tokens[i - 1]!]! <= spans.starts[token]! ? spans.starts[token]! : [],
  )
}

/** What a stretch is charged if some of it is lost: more than any tokenizer that keeps it could spend. */
export function costOfLoss({ text }: Spans, from: number, to: number): number {
  return Buffer.byteLength(text.slice(from, to)) + 1
}

function firstAbove(sorted: number[], value: number): number {
  let [low, high] = [0, sorted.length]
  while (low < high) {
    const middle = (low + high) >>> 1
    if (sorted[middle]! > value) high = middle
    else low = middle + 1
  }
  return low
}
