/**
 * The merges of a BPE that only ranks its tokens, as tiktoken and SentencePiece do.
 *
 * Wherever a token forms, it forms by the same steps as when it stands alone, so only the last of those is its merge.
 * Among equal ranks those libraries join the leftmost pair, so a token grows before another starts: longer goes first.
 */
export function mergesFromRanks(ranks: ReadonlyMap<string, number>): [string, string][] {
  return [...ranks]
    .sort(([a, rankA], [b, rankB]) => rankA - rankB || b.length - a.length)
    .map(([token]) => lastMerge(token, ranks))
    .filter((merge) => merge !== undefined)
}

function lastMerge(token: string, ranks: ReadonlyMap<string, number>): [string, string] | undefined {
  const parts = Array.from(token)
  const rankAt = (i: number): number => ranks.get(parts[i]! + parts[i + 1]!) ?? Infinity
  const pairs = parts.slice(1).map((_, i) => rankAt(i))
  while (parts.length > 2) {
    let best = 0
    for (let i = 1; i < pairs.length; i++) if (pairs[i]! < pairs[best]!) best = i
    if (pairs[best] === Infinity) return undefined
    parts.splice(best, 2, parts[best]! + parts[best + 1]!)
    pairs.splice(best, 1)
    if (best > 0) pairs[best - 1] = rankAt(best - 1)
    if (best < pairs.length) pairs[best] = rankAt(best)
  }
  return parts.length === 2 ? (parts as [string, string]) : undefined
}
