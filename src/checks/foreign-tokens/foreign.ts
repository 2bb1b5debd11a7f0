import { figure, percent, plural } from '../../core/numbers.js'
import { finding, type Advice, type Found } from '../../core/report.js'
import { Tally } from '../../core/tally.js'
import { asTransformersBuilds } from '../../tokenizers/rebuilt.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { SplitCounter, type Splits } from './splits.js'
import type { FileSample, Window } from './windows.js'

/** docs/batches.md says what this share is set from. */
const MOST_FOREIGN = 0.03
/** In a few rows, a few odd words are a large share, and still no pattern. */
const FEWEST_KINDS = 10
const MOST_CASES = 8
/** Of more files than this, one is done with if so many of its ids are all the tokenizer's own. */
const [MANY_FILES, FIRST_IDS] = [64, 512]

const ADVICE: Advice = {
  cause:
    'The ids were made with another tokenizer or another version of this one, or were changed since, as by an offset or a wrong dtype.',
  fix: "Tokenize again with this tokenizer, or give the one that made the ids. Clear any cache of tokenized data.\nIf they are split at random on purpose, as by BPE dropout, allow: ['foreign-tokens'].",
}

function isForeign({ judged, foreign, kinds }: Splits): boolean {
  return kinds >= FEWEST_KINDS && foreign > judged * MOST_FOREIGN
}

/** Judges each file, and then all together, since each may be too small. */
export async function findForeignTokens(
  files: [file: string, FileSample][],
  tokenizer: LoadedTokenizer,
  signal?: AbortSignal,
): Promise<{ findings: Found[]; note: string }> {
  const own = new SplitCounter(tokenizer, signal)
  let ofClass: SplitCounter | undefined
  async function count(windows: Window[]): Promise<Splits> {
    const first = files.length > MANY_FILES ? await own.count(firstOf(windows)) : undefined
    if (first && first.judged > FIRST_IDS / 2 && first.foreign === 0) return first
    const splits = await own.count(windows)
    const built = isForeign(splits) && (await asTransformersBuilds(tokenizer))
    if (!built || built === tokenizer) return splits
    const second = await (ofClass ??= new SplitCounter(built, signal)).count(windows)
    return isForeign(second) ? splits : second
  }

  const all: Splits = { judged: 0, foreign: 0, kinds: 0 }
  const foreignFiles = new Tally(MOST_CASES)
  for (const [file, { windows }] of files) {
    const splits = await count(windows)
    if (file && isForeign(splits))
      foreignFiles.add(splits.example!.location, () => ({ note: shareOf(splits), evidence: splits.example!.evidence }))
    all.judged += splits.judged
    all.foreign += splits.foreign
    all.kinds += splits.kinds
    all.example ??= splits.example
  }

  const seen = files.reduce((sum, [, file]) => sum + file.seen, 0)
  const where = files.length > 1 ? ` from each of ${plural(files.length, 'file')}` : ''
  const note =
    all.judged === 0
      ? 'No ids could be decoded and encoded again, so foreign-tokens was not judged.'
      : `For foreign-tokens, ${figure(all.judged)} of ${plural(seen, 'id')} were drawn at random${where}, decoded, and encoded again.`
  const summary = 'ids that this tokenizer would not have given'
  if (foreignFiles.count === 0 && isForeign(all)) {
    const cases = [{ ...all.example!, note: shareOf(all) }]
    return { findings: [finding('foreign-tokens', { summary, cases, ...ADVICE })], note }
  }
  const inFiles = `${summary}, in ${figure(foreignFiles.count)} of ${plural(files.length, 'file')}`
  return { findings: foreignFiles.findings('foreign-tokens', { summary: inFiles, ...ADVICE }), note }
}

function firstOf(windows: Window[]): Window[] {
  let ids = 0
  return windows.filter((window) => (ids += window.ids.length) <= FIRST_IDS)
}

function shareOf({ judged, foreign }: Splits): string {
  return `${percent(foreign / judged)} of ${plural(judged, 'sampled id')} split a word in another way, and up to ${percent(MOST_FOREIGN)} may`
}
