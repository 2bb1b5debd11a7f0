import { createHash } from 'node:crypto'
import type { HubRevision, RunContext } from '../../core/context.js'
import type { Entry } from '../../core/entry.js'
import { InputError, isInputError, UsageError } from '../../core/errors.js'
import { readForCheck, type Feed } from '../../core/feed.js'
import { hiddenSlice } from '../../core/private/hide.js'
import { onBoundary } from '../../core/quote.js'
import { loadRequested } from '../../tokenizers/arguments.js'
import { originOf, type Origin } from '../../tokenizers/origin.js'
import type { Splits } from '../../tokenizers/splits/measures.js'
import { isOfMorphemes, isSplitMetric, measuresFor, needsOf, splitMetrics } from '../../tokenizers/splits/metrics.js'
import { countMorphemes } from '../../tokenizers/splits/morph-score.js'
import { readMorphemes, type SegmentedWord } from '../../tokenizers/splits/morphemes.js'
import { scriptCosts } from '../../tokenizers/splits/scripts.js'
import { allMetrics, type TokenizerMetrics } from '../../tokenizers/statistics/metrics.js'
import type { Statistics } from '../../tokenizers/statistics/pass.js'
import { encodeRepeatedly, refuseUnstable, type Repeats } from '../../tokenizers/statistics/repeats.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { statisticsWithTokens } from '../common/on-text.js'
import type { GateCorpus } from './corpora.js'
import type { Baseline, Gate } from './options.js'

export interface MeasuredCorpus extends GateCorpus {
  documents: number
  bytes: number
  /** Of each document as its length in bytes, a line feed and its UTF-8, so that the file format plays no part. */
  sha256: string
  hubSources: Map<string, HubRevision>
  /** A text for the HTML report to show split. Empty without one, and under `redact`. */
  excerpt: string
  /** Its first documents, which each tokenizer repeats. */
  start: Feed<string>
  /** Its morphemes, if a metric needs them. */
  words: SegmentedWord[] | undefined
}

export interface Measurement {
  statistics: Statistics
  splits: Splits
  metrics: TokenizerMetrics & { throughputMibS: number }
  repeats: Repeats
}

export interface System {
  name: string
  tokenizer: LoadedTokenizer
  origin: Origin
  /** One for each corpus of the gate, in its order. */
  measurements: Measurement[]
}

export interface FailedBaseline extends Baseline {
  error: InputError
}

export interface Measurements {
  corpora: MeasuredCorpus[]
  candidate: System
  baselines: System[]
  failed: FailedBaseline[]
}

/** How much of each corpus is repeated, for timing and determinism. */
export const FIRST_PART = 256 * 1024

/** The corpora are read first, so that a fault in one throws, and is not blamed on a baseline. */
export async function measureAll(tokenizer: LoadedTokenizer, gate: Gate, context: RunContext): Promise<Measurements> {
  for (const { text } of gate.corpora) context.spread?.refuseLocal(text, context)
  const corpora: MeasuredCorpus[] = []
  for (const corpus of gate.corpora) corpora.push(await identify(corpus, gate, context))
  const candidate = await measure(tokenizer.name, tokenizer, corpora, gate, context)
  refuseUnjudged(candidate, gate)

  const measured: Measurements = { corpora, candidate, baselines: [], failed: [] }
  for (const baseline of gate.baselines) {
    try {
      const system = await measure(baseline.name, await loadRequested(baseline, baseline.name), corpora, gate, context)
      for (const { repeats } of system.measurements) refuseUnstable(baseline.name, repeats)
      measured.baselines.push(system)
    } catch (error) {
      if (!isInputError(error)) throw error
      measured.failed.push({ ...baseline, error })
    }
  }
  if (measured.baselines.length > 0) return measured
  const [{ name, error }] = measured.failed as [FailedBaseline]
  const { safe, evidence } = error.split()
  throw new InputError(
    `No baseline could be measured, so there is nothing to rank against. ${name}: ${safe.replaceAll('\n', ' ')}`,
    { evidence },
  )
}

function refuseUnjudged({ measurements }: System, { by }: Gate): void {
  const metric = by
    .filter(isSplitMetric)
    .find((each) => measurements.every(({ metrics }) => metrics[each] === undefined))
  if (metric === undefined) return
  throw new InputError(`There is nothing to rank by ${metric}: no corpus has ${needsOf(metric)}.`, {
    fix: `Add such a corpus to on, or take ${metric} out of by.${needsOf(metric).includes('code') ? " Give code as whole files, as with splitBy: 'file'." : ''}`,
  })
}

async function identify(corpus: GateCorpus, { by }: Gate, context: RunContext): Promise<MeasuredCorpus> {
  context.progress.stage = `reading ${corpus.name}`
  const hubSources = new Map<string, HubRevision>()
  const words =
    corpus.morphemes && by.some(isOfMorphemes)
      ? await readMorphemes(corpus.morphemes, { ...context, hubSources })
      : undefined
  const hash = createHash('sha256')
  const first: Entry<string>[] = []
  let [documents, bytes, excerpt] = [0, 0, '']
  for await (const chunk of readForCheck(corpus.text, 'document', { ...context, hubSources })) {
    for (const entry of chunk) {
      const { value } = entry
      // With room for the group of documents that crosses the limit.
      if (bytes < 2 * FIRST_PART) first.push(entry)
      const length = Buffer.byteLength(value)
      hash.update(`${length}\n${value}`)
      if (context.views && !context.redact) excerpt = betterExcerpt(excerpt, value)
      documents++
      bytes += length
    }
  }
  const start = {
    ...corpus.text,
    async *read() {
      yield first
    },
  }
  return { ...corpus, start, words, documents, bytes, sha256: hash.digest('hex'), hubSources, excerpt }
}

async function measure(
  name: string,
  tokenizer: LoadedTokenizer,
  corpora: MeasuredCorpus[],
  gate: Gate,
  context: RunContext,
): Promise<System> {
  const measurements: Measurement[] = []
  for (const { name: corpus, text, start, words, documents, bytes } of corpora) {
    context.progress.stage = `${name} on ${corpus}`
    const statistics = await statisticsWithTokens(
      { tokenizer, text },
      context,
      true,
      measuresFor(gate.by, gate.scripts),
    )
    if (statistics.documents !== documents || statistics.bytes !== bytes) {
      throw new UsageError(
        `The corpus ${corpus} gave other text when it was read again, so tokenizers cannot be compared on it.`,
      )
    }
    const repeats = await encodeRepeatedly(tokenizer, start, { repeats: gate.repeats, byteLimit: FIRST_PART }, context)
    const splits = {
      ...statistics.splits,
      ...(words && { morphemes: await countMorphemes(tokenizer, words, context) }),
    }
    measurements.push({
      statistics,
      splits,
      repeats,
      metrics: {
        ...allMetrics(statistics),
        throughputMibS: repeats.throughputMibS,
        ...splitMetrics(splits, gate.by),
        ...(gate.scripts && { scripts: scriptCosts([splits.scripts!]) }),
      },
    })
  }
  return { name, tokenizer, origin: originOf(tokenizer), measurements }
}

/** How much of a document is shown split. */
export const EXCERPT = 200

/** Of two texts, the one to show split: the first that is long enough, or else the longer. */
function betterExcerpt(kept: string, next: string): string {
  if (kept.length >= EXCERPT / 2 || next.length <= kept.length) return kept
  return hiddenSlice(next, 0, onBoundary(next, EXCERPT))
}
