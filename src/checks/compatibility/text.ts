import type { RunContext } from '../../core/context.js'
import type { Entry } from '../../core/entry.js'
import { readForCheck, type Feed } from '../../core/feed.js'
import { figure, plural } from '../../core/numbers.js'
import { Places } from '../../core/places.js'
import { finding, MAX_CASES, type Advice, type Case, type Found, type Summary } from '../../core/report.js'
import { encodeGroup, groupDocuments, requestOf } from '../../tokenizers/encode.js'
import { classify, differences, shortest, showDifference, shrink, type Difference, type Pair } from './differences.js'
import { probesFor } from './probes.js'

/** The texts that differ in one way. */
export interface Differing {
  probes: string[]
  documents: number
  first: Entry<string>[]
  places: Places
  /** Of the corpus in which it is greatest. */
  share: number
}

export interface TextComparison extends Pick<Summary, 'checked' | 'read' | 'measured' | 'metrics'> {
  probes: string[]
  /** For each probe. */
  kinds: (Difference | undefined)[]
  of: Record<Difference, Differing>
  isAlike: boolean
}

/** Compares the ids on the built-in probes, and on the user's corpora. */
export async function compareText(pair: Pair, corpora: Feed<string>[], context: RunContext): Promise<TextComparison> {
  context.progress.stage = 'built-in probes'
  const probes = probesFor(pair.current, pair.previous)
  const kinds = await differences(pair, probes, { signal: context.signal })
  context.progress.stage = undefined
  const start = (kind: Difference): Differing => ({
    probes: probes.filter((_, i) => kinds[i] === kind),
    documents: 0,
    first: [],
    places: new Places(),
    share: 0,
  })
  const of = {
    split: start('split'),
    renumbered: start('renumbered'),
    appended: start('appended'),
    runtime: start('runtime'),
  }
  let documents = 0
  for (const feed of corpora) documents += await compareDocuments(pair, feed, of, context)

  const differingProbes = kinds.filter(Boolean).length
  const differingDocuments = Object.values(of).reduce((sum, each) => sum + each.documents, 0)
  const onText = corpora.length > 0
  return {
    probes,
    kinds,
    of,
    isAlike: differingProbes + differingDocuments === 0,
    checked: probes.length + documents,
    read: `${plural(probes.length, 'built-in probe')}${onText ? ` and ${plural(documents, 'document')} from ${corpora.map(({ description }) => description).join(' and ')}` : ''}`,
    measured: `other ids for ${plural(differingProbes, 'probe')}${onText ? ` and ${figure(differingDocuments)} of ${plural(documents, 'document')}` : ''}`,
    metrics: { probes: probes.length, documents, differingProbes, differingDocuments },
  }
}

async function compareDocuments(
  pair: Pair,
  feed: Feed<string>,
  of: TextComparison['of'],
  context: RunContext,
): Promise<number> {
  const request = requestOf(context)
  const earlier = Object.values(of).map((each) => [each, each.documents] as const)
  let count = 0
  for await (const documents of groupDocuments(readForCheck(feed, 'document', context))) {
    const [now, before] = await Promise.all([
      encodeGroup(pair.current, documents, request),
      encodeGroup(pair.previous, documents, request),
    ])
    const texts = documents.map(({ value }) => value)
    count += documents.length
    for (const [i, kind] of (await classify(pair, texts, [now.ids, before.ids], request)).entries()) {
      if (!kind) continue
      of[kind].documents++
      of[kind].places.add(documents[i]!.location)
      if (of[kind].first.length < MAX_CASES) of[kind].first.push(documents[i]!)
    }
  }
  for (const [each, documents] of earlier) each.share = Math.max(each.share, (each.documents - documents) / count)
  return count
}

/** The shortest probes that differ in this way and then the first documents, with other cases before and after the probes. */
export async function casesOf(
  pair: Pair,
  { of }: TextComparison,
  kind: Difference,
  signal: AbortSignal | undefined,
  [leading, following]: [Case[], Case[]] = [[], []],
): Promise<Case[]> {
  const { probes, first } = of[kind]
  const cases = [...leading, ...(await shortest(pair, probes, kind, signal)), ...following].slice(
    0,
    first.length > 0 ? 2 : MAX_CASES,
  )
  for (const { value, location } of first.slice(0, MAX_CASES - cases.length))
    cases.push(
      await showDifference(pair, await shrink(pair, value, kind, signal), 'the shortest part that shows it', location),
    )
  return cases
}

export function encodingChanged(differing: Differing, cases: Case[], advice: Advice): Found {
  const count = Math.max(cases.length, differing.probes.length + differing.documents)
  return finding('encoding-changed', {
    count,
    summary: summarize(differing),
    cases,
    places: differing.places.stretches,
    ...advice,
  })
}

export function summarize({ probes, documents }: Differing): string {
  const where = [
    probes.length > 0 && plural(probes.length, 'probe'),
    documents > 0 && plural(documents, 'document'),
  ].filter(Boolean)
  return where.length > 0 ? `other tokens for ${where.join(' and ')}` : 'the two treat the same text differently'
}
