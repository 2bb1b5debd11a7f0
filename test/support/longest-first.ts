import { BaseSequencer, type TestSpecification } from 'vitest/node'

/** A fresh clone has no durations to go by, and one of these that starts late leaves the other cores idle. */
const LONGEST = [
  'package/install',
  'benchmarks/training',
  'package/examples',
  'matchers/watch',
  'matchers/paraphrases-found',
  // These fill many large buffers, which costs least while the worker's heap is small.
  'sources/damage',
  'batches/shards',
  'sources/tables',
  'tokenizers/vectors',
  'tokenizers/auto-tokenizer',
  'matchers/model-folder',
  'scaling/ray',
  'matchers/served',
  'matchers/compatibility',
  'package/manual-examples',
  'batches/resume',
  'cli/kinds',
  'report/page-faults',
  'report/interrupted',
  'report/reporter',
  'tokenizers/fast-ids',
  'matchers/snapshot',
  'matchers/messages',
  'prompts/as-transformers',
  'scaling/merge',
  'matchers/gate',
  // These work while they are imported, which Vitest's recorded durations leave out.
  'matchers/views',
  'matchers/together',
  'matchers/adapter',
  'report/faults',
  'contract/formats',
].map((name) => `/test/${name}.test.ts`)

function rankOf({ moduleId }: TestSpecification) {
  const rank = LONGEST.findIndex((ending) => moduleId.endsWith(ending))
  return rank === -1 ? LONGEST.length : rank
}

export class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    return (await super.sort(files)).sort((a, b) => rankOf(a) - rankOf(b))
  }
}
