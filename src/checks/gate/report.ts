import { arch, availableParallelism, cpus, platform, totalmem } from 'node:os'
import { percent } from '../../core/numbers.js'
import type { Finding } from '../../core/report.js'
import { VERSION, versionOf } from '../../core/version.js'
import { isSplitMetric } from '../../tokenizers/splits/metrics.js'
import type { TokenizerMetrics } from '../../tokenizers/statistics/metrics.js'
import { instability } from '../../tokenizers/statistics/repeats.js'
import { partsOf } from '../../tokenizers/tokenizer.js'
import type { Lead } from './bootstrap.js'
import { placeInWords } from './margin.js'
import { FIRST_PART, type Measurements, type System } from './measure.js'
import { BETTER, type Gate, type RankMetric } from './options.js'
import type { Ranking } from './ranks.js'

/** The record of a comparison. It holds no text of any corpus. */
export interface ComparisonReport {
  schemaVersion: 1
  createdAt: string
  /** The gate's own verdict. A matcher's `allow`, `warn` and `strict` do not change it. */
  pass: boolean
  gate: {
    definition: string
    by: RankMetric[]
    /** 0 where the candidate has to be first. */
    margin: number
    lossless: boolean
    repeats: number
    confidence: number | null
    seed: number
  }
  /** The baselines that had to be measured. */
  required: string[]
  coverage: { pass: boolean; missing: string[] }
  findings: Pick<Finding, 'code' | 'severity' | 'summary' | 'cause'>[]
  corpora: ReportedCorpus[]
  /** The candidate first. */
  systems: ReportedSystem[]
  limitations: string[]
  environment: {
    platform: string
    processor: string
    cores: number
    memoryBytes: number
    versions: Record<string, string>
  }
}

interface ReportedCorpus {
  name: string
  role: string | null
  source: string
  /** The commit of a Hub source; of several, with commas between. */
  revision: string | null
  sha256: string
  documents: number
  utf8Bytes: number
  /** The metrics of `by` that have no meaning on it. */
  leftOut: RankMetric[]
  /** Where they were read: their source, and the words that have a boundary. */
  morphemes?: { source: string; words: number }
}

interface ReportedSystem {
  name: string
  candidate: boolean
  source: string | null
  revision: string | null
  sha256: string | null
  engine: string | null
  vocabularySize: number | null
  /** By corpus. Empty for a baseline that failed. */
  results: Record<string, Result>
  error: string | null
}

interface Result {
  metrics: TokenizerMetrics & { throughputMibS: number }
  /** What encoded this corpus. Speed and determinism are always those of the system's own `engine`. */
  encodedBy: string
  ranks: Partial<Record<RankMetric, number>>
  /** The first part of the corpus, on which `throughputMibS` and determinism were measured. */
  repeated: { documents: number; utf8Bytes: number; deterministic: boolean | null }
  /** Of a baseline, with `confidence`: the candidate's lead over it. */
  candidateLead?: Partial<Record<RankMetric, Lead>>
}

const LIMITATIONS = [
  'These metrics are intrinsic. They do not prove that a model trained with a tokenizer will be better.',
  'The ranks hold for these baselines on these corpora. No set of baselines proves a universal rank.',
  'Throughput depends on the machine and on what else it was doing.',
]

export function comparisonReport(
  measured: Measurements,
  rankings: Ranking[],
  findings: Finding[],
  gate: Gate,
): ComparisonReport {
  const { by, margin, lossless, repeats, confidence = null, seed } = gate
  const missing = measured.failed.filter(({ required }) => required).map(({ name }) => name)
  const failed = measured.failed.map(({ name, source, error }): ReportedSystem => ({
    name,
    candidate: false,
    source: typeof source === 'string' || source instanceof URL ? String(source) : null,
    revision: null,
    sha256: null,
    engine: null,
    vocabularySize: null,
    results: {},
    error: error.split().safe,
  }))
  return {
    schemaVersion: 1,
    createdAt: new Date().toISOString(),
    pass: findings.every(({ severity }) => severity !== 'error'),
    gate: { definition: inWords(gate), by, margin, lossless, repeats, confidence, seed },
    required: gate.baselines.filter(({ required }) => required).map(({ name }) => name),
    coverage: { pass: missing.length === 0, missing },
    findings: findings.map(({ code, severity, summary, cause }) => ({ code, severity, summary, cause })),
    corpora: measured.corpora.map(
      ({ name, role = null, text, hubSources, sha256, documents, bytes, morphemes, words }, i) => ({
        name,
        role,
        source: text.description,
        revision: [...new Set([...hubSources.values()].map(({ commit }) => commit))].join(',') || null,
        sha256,
        documents,
        utf8Bytes: bytes,
        leftOut: by.filter((metric) => !rankings[i]!.by.includes(metric)),
        ...(words && { morphemes: { source: morphemes!.description, words: words.length } }),
      }),
    ),
    systems: [
      ...[measured.candidate, ...measured.baselines].map((system, i) => describeSystem(system, i, rankings, gate)),
      ...failed,
    ],
    limitations: [...LIMITATIONS, ...gate.limitations],
    environment: environment(),
  }
}

function describeSystem(
  { name, tokenizer, origin }: System,
  index: number,
  rankings: Ranking[],
  gate: Gate,
): ReportedSystem {
  const results = rankings.map(({ corpus, candidate, baselines }): [string, Result] => {
    const { metrics, statistics, ranks, repeats, leads } = [candidate, ...baselines][index]!
    const repeated = {
      documents: repeats.documents,
      utf8Bytes: repeats.bytes,
      deterministic: gate.repeats < 2 ? null : instability(repeats) === undefined,
    }
    return [
      corpus.name,
      { metrics, encodedBy: statistics.engine, ranks, repeated, ...(leads && { candidateLead: leads }) },
    ]
  })
  return {
    name,
    candidate: index === 0,
    source: origin.source ?? null,
    revision: origin.hub?.commit ?? null,
    sha256: origin.sha256 ?? null,
    engine: partsOf(tokenizer).engine.kind,
    vocabularySize: tokenizer.vocabularySize ?? null,
    results: Object.fromEntries(results),
    error: null,
  }
}

function inWords({ by, margin, lossless, repeats, confidence, seed }: Gate): string {
  return [
    `On every corpus the candidate ${margin > 0 ? `is ${placeInWords(margin)}` : 'has rank 1'} by ${by.map((metric) => `${metric} (${BETTER[metric]} is better)`).join(' and ')}; equal values share a rank.`,
    by.some(isSplitMetric) && 'A metric is left out on a corpus where it has no meaning.',
    'Every required baseline was measured.',
    lossless && 'The candidate decodes every document to itself.',
    confidence &&
      `${margin > 0 ? `That it is at most ${percent(margin)} behind` : 'Its lead over'} each baseline holds at ${percent(confidence)} in a two-sided paired bootstrap over documents, with seed ${seed}.`,
    repeats > 1 &&
      `It gives the same ids on ${repeats} encodes of about the first ${FIRST_PART / 1024} KiB of each corpus.`,
  ]
    .filter(Boolean)
    .join(' ')
}

function environment(): ComparisonReport['environment'] {
  return {
    platform: `${platform()} ${arch()}`,
    processor: cpus()[0]?.model ?? 'unknown',
    cores: availableParallelism(),
    memoryBytes: totalmem(),
    versions: {
      node: process.versions.node,
      'vitest-llm-data': VERSION,
      tokenizers: versionOf('tokenizers'),
    },
  }
}
