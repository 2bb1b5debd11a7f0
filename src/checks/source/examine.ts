// When all is read: what the leftovers hold of the examples that did not come whole, and what else.
import { createContext, type RunContext } from '../../core/context.js'
import type { Feed } from '../../core/feed.js'
import { Numbers } from '../common/tables.js'
import { ByteBalance } from './balance.js'
import { findForeign } from './foreign.js'
import type { Span } from './loose-parts.js'
import { Markup } from './markup.js'
import type { Matching } from './matching.js'
import type { Example } from './parts.js'
import { NOTHING_PLACED, placeScraps, type Placed } from './placed.js'
import { RemainsFinder, type Remains } from './remains.js'
import { Seeds } from './seeds.js'
import { readSourceRows, type SourceRow, type SpelledPart } from './source-rows.js'
import type { Trace } from './trace.js'
import { attachedTexts, unclaimedIn } from './unclaimed.js'

export interface Examined extends Placed {
  /** By example. One that lacks copies and is not here was found in pieces. */
  remains: Map<number, Remains>
  /** By leftover, where its foreign text starts. */
  foreign: Map<number, number>
  /** The windows do not meet, so they were drawn at random places. */
  isRandom: boolean
  /** Of documents, where the trainer gets no byte too many: how many it lacks. */
  lostBytes?: number
}

export function readAgain(
  source: Feed<unknown>,
  { text }: Matching,
  { signal, progress }: RunContext,
): AsyncIterable<SourceRow> {
  return readSourceRows(source, text, { ...createContext(signal), progress })
}

export async function examine(trace: Trace, source: Feed<unknown>, context: RunContext): Promise<Examined> {
  const { matching } = trace
  const { leftovers, index } = matching
  let [wholes, isComplete] = [0, true]
  for (let number = 1; number <= index.count; number++) {
    wholes += matching.seen.get(number)
    isComplete &&= matching.lacks(number) === 0
  }
  const markup = await Markup.of(matching.text.tokenizer, index.kind !== 'document')
  if (wholes > 0) {
    const all = unclaimedIn(leftovers, new Map())
    markup.learn(attachedTexts(leftovers, all), wholes)
    const rules = { markup, knownIn: () => [], unnoticed: 0, isSplit: false }
    if (isComplete && findForeign(leftovers, all, rules).size === 0)
      return { remains: new Map(), foreign: new Map(), isRandom: false, ...NOTHING_PLACED }
  }

  if (trace.reading === 'endless') leftovers.forgetRepeatsFrom(matching.lateFrom)
  const seeds = await Seeds.of(leftovers, context.signal)
  const finder = new RemainsFinder(trace, seeds)
  const remains = new Map<number, Remains>()
  const structured: string[] = []
  const isChat = index.kind !== 'document'
  const balance = isChat ? undefined : new ByteBalance()
  for (let number = 1; balance && number <= leftovers.count; number++)
    balance.add(leftovers.bytesOf(number), -leftovers.copies.get(number))
  await eachExample(source, matching, context, (number, example) => {
    finder.claimSeeds(number, example)
    balance?.add(example.parts[0]!.bytes, matching.lacks(number))
  })
  await eachExample(source, matching, context, (number, example) => {
    const found = finder.find(number, example)
    // Of a part of a loader, most examples are absent.
    if (found && (trace.reading !== 'part' || !found.absent || found.differing)) remains.set(number, found)
    if (example.structured && matching.lacks(number) > 0 && structured.length < 10_000)
      structured.push(example.structured)
  })

  const { cuts, claims } = finder
  for (const each of remains.values()) {
    const { leftover, span, isFurther } = each.differing ?? {}
    if (span && !isFurther && finder.isClaimed(leftover!, (span[0] + span[1]) / 2)) each.differing = undefined
  }
  const looksSplit =
    finder.maySplit &&
    ((cuts.starts > 0 && cuts.ends > 0) ||
      cuts.afterAnother > 0 ||
      trace.loaders.some((each) => each.looksLikeStream(isChat)))
  const placed = placeScraps([...remains.values()], finder, matching, looksSplit, seeds.size)
  const { isSplit, isElsewhere, scraps } = placed

  // Beside a changed text, the rest of its leftover is likely the change.
  const excused = new Set(finder.structured)
  for (const { differing, gaps, absent, guess } of remains.values()) {
    if (differing && ![...gaps, ...(absent ? [absent.gap] : [])].every(isElsewhere)) excused.add(differing.leftover)
    for (const { beside } of isSplit ? [] : gaps)
      if (beside && isCutShort(trace, beside.leftover)) excused.add(beside.leftover)
    const guessed = guess?.differing ?? guess?.gaps[0]?.beside ?? guess?.dropped[0]
    if (guessed && !isSplit) excused.add(guessed.leftover)
  }
  const unclaimed = unclaimedIn(leftovers, claims).filter(({ leftover }) => !excused.has(leftover))
  markup.learn(attachedTexts(leftovers, unclaimed), wholes + claims.size)
  if (isSplit) for (const json of structured) markup.addWords(json)
  // An example that alone has a seed has followed it, so text that it left unclaimed is there once too often.
  function knownIn(leftover: number): Span[] {
    const isKnown = (owner: number, isShared: boolean): boolean =>
      remains.has(Math.abs(owner)) || (owner > 0 && trace.reading === 'part') || (isShared && (owner > 0 || isSplit))
    const owners = leftovers.has(leftover, 'inner') ? [] : seeds.ownersIn(leftover)
    return owners.flatMap(([at, owner, isShared]): Span[] => (isKnown(owner, isShared) ? [[at, at + seeds.size]] : []))
  }
  const lostBytes =
    isSplit && trace.reading === 'all' && !matching.text.losesSplitCharacters ? balance?.lost : undefined
  return {
    lostBytes,
    remains,
    foreign: findForeign(leftovers, lostBytes === 0 ? [] : unclaimed, {
      markup,
      knownIn,
      unnoticed: 3 * seeds.size,
      isSplit,
      scraps: trace.reading === 'part' ? undefined : scraps,
    }),
    ...placed,
    isRandom: trace.reading !== 'all' && cuts.starts >= 8 && cuts.joins < 0.6 * cuts.starts,
  }
}

/** Whether a length limit may have ended the sequence of a leftover. */
export function isCutShort({ matching: { leftovers }, loaders }: Trace, leftover: number): boolean {
  return !leftovers.has(leftover, 'finished') || loaders.some(({ limit }) => limit === leftovers.tokens.get(leftover))
}

/** Each distinct example, once. */
async function eachExample(
  source: Feed<unknown>,
  matching: Matching,
  context: RunContext,
  visit: (number: number, example: Example<SpelledPart>) => void,
): Promise<void> {
  const visited = new Numbers()
  for await (const { examples } of readAgain(source, matching, context)) {
    for (const example of examples) {
      const number = matching.index.numberOf(example)
      if (!visited.get(number)) visit(number, example)
      visited.set(number, 1)
    }
  }
}
