import { isDeepStrictEqual } from 'node:util'
import { codePointOf } from '../../core/escape.js'
import type { Location } from '../../core/location.js'
import { quote } from '../../core/quote.js'
import { MAX_CASES, type Case, type Evidence } from '../../core/report.js'
import { encodeTexts } from '../../tokenizers/encode.js'
import type { EncodeRequest } from '../../tokenizers/engines/engine.js'
import { firstMismatch, showTokens } from '../../tokenizers/show.js'
import { hasId, partsOf, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'

export interface Pair {
  current: LoadedTokenizer
  previous: LoadedTokenizer
  /** Where the current one is an export: what to make of texts with other ids. `before` are those of the previous one. */
  judgeServed?: (
    texts: string[],
    now: Ids[],
    before: Ids[],
    request: EncodeRequest,
  ) => Promise<(Difference | undefined)[]>
}

type Ids = ArrayLike<number>

export function sides({ judgeServed }: Pair, before: string, now: string): Evidence {
  return judgeServed ? { trained: before, served: now } : { previous: before, now }
}

/**
 * How a text's ids differ. `renumbered`: the same tokens under other ids. `appended`: a new added token is used, or a new
 * token stands for what was unknown. `runtime`: the program that serves it does so with any export. `split`: anything else,
 * a new merge too.
 */
export type Difference = 'renumbered' | 'appended' | 'runtime' | 'split'

export async function classify(
  pair: Pair,
  texts: readonly string[],
  [now, before]: [Ids[], Ids[]],
  request: EncodeRequest,
): Promise<(Difference | undefined)[]> {
  const differing = [...texts.keys()].filter((i) => firstMismatch(now[i]!, before[i]!) !== undefined)
  const those = <T>(all: readonly T[]): T[] => differing.map((i) => all[i]!)
  const found = pair.judgeServed
    ? await pair.judgeServed(those(texts), those(now), those(before), request)
    : differing.map((i) => differenceOf(pair, now[i]!, before[i]!))
  const kinds = texts.map((): Difference | undefined => undefined)
  for (const [at, i] of differing.entries()) kinds[i] = found[at]
  return kinds
}

function differenceOf({ current, previous }: Pair, now: Ids, before: Ids): Difference {
  const ids = Array.from(now)
  if (!partsOf(current).engine.vocabulary || !partsOf(previous).engine.vocabulary) return 'split'
  if (ids.length === before.length && ids.every((id, i) => current.idToToken(id) === previous.idToToken(before[i]!)))
    return 'renumbered'
  const isNew = (id: number): boolean =>
    !hasId(partsOf(previous), id) && !partsOf(previous).engine.vocabulary!.ids.has(current.idToToken(id)!)
  const fresh = ids.filter(isNew)
  const wasUnknown = Array.from(before).includes(previous.special.unk!)
  return fresh.length > 0 && (wasUnknown || fresh.every((id) => partsOf(current).engine.vocabulary!.addedIds.has(id)))
    ? 'appended'
    : 'split'
}

export async function differences(
  pair: Pair,
  texts: readonly string[],
  request: EncodeRequest,
): Promise<(Difference | undefined)[]> {
  if (isOneEngine(pair)) return texts.map(() => undefined)
  const both = await Promise.all([
    encodeTexts(pair.current, texts, request),
    encodeTexts(pair.previous, texts, request),
  ])
  return classify(pair, texts, both, request)
}

function isOneEngine({ current, previous }: Pair): boolean {
  const { deterministic, loadedFrom } = partsOf(current).engine
  return deterministic && loadedFrom !== undefined && isDeepStrictEqual(loadedFrom, partsOf(previous).engine.loadedFrom)
}

/** How many characters one round of shrinking may encode. */
const BUDGET = 200_000

/** Cuts a text down for as long as it still shows its difference: first by large blocks, at last by single characters. */
export async function shrink(
  pair: Pair,
  text: string,
  kind: Difference,
  signal: AbortSignal | undefined,
): Promise<string> {
  let characters = Array.from(text)
  for (let size = Math.ceil(characters.length / 2); size >= 1 && characters.length > 1;) {
    const starts = Array.from({ length: Math.ceil(characters.length / size) }, (_, i) => i * size)
    if (starts.length > 4 && starts.length * characters.length > BUDGET) break
    const shorter = starts.map((start) => characters.toSpliced(start, size).join(''))
    const found = shorter[(await differences(pair, shorter, { signal })).indexOf(kind)]
    if (found !== undefined) characters = Array.from(found)
    size = found === undefined ? Math.floor(size / 2) : Math.min(size, Math.ceil(characters.length / 2))
  }
  return characters.join('')
}

/** A text with the ids that each tokenizer gives it, from just before they part. */
export async function showDifference(
  pair: Pair,
  text: string,
  note: string,
  location: Location = {},
  addSpecialTokens = false,
): Promise<Case> {
  const { current, previous } = pair
  const [now, before] = await Promise.all([
    current.encode(text, { addSpecialTokens }),
    previous.encode(text, { addSpecialTokens }),
  ])
  const from = Math.max(0, (firstMismatch(now, before) ?? 0) - 2)
  return {
    location,
    note,
    evidence: {
      text: quote(text, { marks: true }),
      ...(pair.judgeServed &&
        text.length < 8 &&
        text.normalize() !== text && { 'not NFC': Array.from(text, codePointOf).join(' ') }),
      ...sides(pair, showTokens(previous, before, from), showTokens(current, now, from)),
    },
  }
}

/** How many of the shortest differing probes are cut down further. */
const SHRUNK_PROBES = 6

export async function shortest(
  pair: Pair,
  probes: string[],
  kind: Difference,
  signal: AbortSignal | undefined,
): Promise<Case[]> {
  const texts = new Set<string>()
  for (const probe of probes.toSorted((a, b) => a.length - b.length).slice(0, SHRUNK_PROBES))
    texts.add(await shrink(pair, probe, kind, signal))
  const sorted = [...texts].sort((a, b) => a.length - b.length).slice(0, MAX_CASES)
  return Promise.all(
    sorted.map((text, i) => showDifference(pair, text, i === 0 ? 'the shortest text that shows it' : 'another')),
  )
}

/** What the post-processor puts around a text. */
export async function addedSpecialTokens(pair: Pair, notes: Set<string>): Promise<Case[]> {
  const { current, previous } = pair
  if ([current, previous].some((tokenizer) => partsOf(tokenizer).engine.kind === 'custom')) {
    notes.add(
      'An { encode, decode } object cannot say which special tokens it adds to a text, so those were not compared.',
    )
    return []
  }
  for (const text of ['', 'a']) {
    const same = async (addSpecialTokens: boolean): Promise<boolean> =>
      firstMismatch(
        await current.encode(text, { addSpecialTokens }),
        await previous.encode(text, { addSpecialTokens }),
      ) === undefined
    if ((await same(false)) && !(await same(true)))
      return [await showDifference(pair, text, 'the shortest text that shows it, with special tokens added', {}, true)]
  }
  return []
}
