import { asExample } from '../../batches/collate.js'
import type { RunContext } from '../../core/context.js'
import { readForCheck, type Entry, type Feed } from '../../core/feed.js'
import { plural } from '../../core/numbers.js'
import { createReport, Tally, type CheckReport, type Finding } from '../../core/report.js'
import { isRecord } from '../../core/values.js'
import type { Example } from '../../prompts/example.js'
import { Pieces } from '../../tokenizers/pieces.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { contrast } from '../contrast.js'
import { refuseNothing, sidesOf } from '../examples/sequences.js'
import { sha256, SnapshotFile, type UpdateMode } from './file.js'

type Run = { masked: string } | { trained: string }
/** `example`, or `chosen` and `rejected`; `skipped`; or under `redact`, `sha256`. */
type Item = Record<string, Run[] | string>

const HEADER = { snapshot: 'vitest-llm-data/prompts', version: 1 }

export async function checkPromptSnapshot(
  feed: Feed<unknown>,
  path: string,
  { tokenizer, mode, redact }: { tokenizer: LoadedTokenizer; mode: UpdateMode; redact: boolean },
  context: RunContext,
): Promise<CheckReport> {
  const pieces = new Pieces(tokenizer)
  const items: Entry<Item>[] = []
  let tokens = 0
  for await (const chunk of readForCheck(feed, 'example', context)) {
    for (const { value: example, location } of chunk.map(asExample)) {
      const value: Item = example.skipped === undefined ? {} : { skipped: 'by the format' }
      for (const [side = 'example', each] of example.skipped === undefined ? sidesOf(example) : []) {
        await pieces.learn(each.ids)
        value[side] = runsOf(each, pieces)
        tokens += each.ids.length
      }
      items.push({ value, location })
    }
  }
  refuseNothing(tokens, feed, context)

  const file = new SnapshotFile(path, HEADER)
  const isItem = (item: Record<string, unknown>): boolean =>
    Object.values(item).every((each) => typeof each === 'string' || (Array.isArray(each) && each.every(isRecord)))
  const stored = (): object[] => items.map(({ value }) => (redact ? { sha256: sha256(value) } : value))
  return createReport({
    check: 'toMatchPromptSnapshot',
    checked: items.length,
    read: `${plural(items.length, 'example')} from ${feed.description}`,
    expected: `the text and trained spans in ${file.name}`,
    ...(await file.settle(mode, stored, isItem, (before) => compare(items, before as Entry<Item>[]))),
  })
}

/** The text of the ids, as the trainer sees it after any cut, in runs that are trained or not. */
function runsOf({ ids, lossMask }: Example, pieces: Pieces): Run[] {
  const starts = ids.flatMap((_, i) => (i === 0 || !lossMask[i] !== !lossMask[i - 1] ? [i] : []))
  return starts.map((start, i) => {
    const text = pieces.text(ids.slice(start, starts[i + 1]))
    return lossMask[start] ? { trained: text } : { masked: text }
  })
}

function marked(item: Item): string {
  const show = (run: Run): string => ('trained' in run ? `⟦${run.trained}⟧` : run.masked)
  return Object.entries(item)
    .map(([key, runs]) => (typeof runs === 'string' ? `(${key})` : runs.map(show).join('')))
    .join(' | ')
}

function compare(items: Entry<Item>[], stored: Entry<Item>[]): Finding[] {
  const different = new Tally()
  items.forEach(({ value, location }, i) => {
    const before = stored[i]?.value
    if (!before) return different.add(() => ({ location, note: 'not in the snapshot' }))
    if ((before.sha256 ?? sha256(before)) === sha256(value)) return
    different.add(() => ({
      location,
      ...(!before.sha256 && { evidence: contrast({ 'stored, ⟦trained⟧': marked(before), now: marked(value) }) }),
    }))
  })
  for (const { location } of stored.slice(items.length))
    different.add(() => ({ location, note: 'no longer among the examples' }))
  return different.findings('snapshot-mismatch', {
    summary: `${plural(different.count, 'example')} unlike the snapshot`,
    cause: 'The template, the format or the rows changed since the snapshot was written.',
    fix: 'If that is intended, run vitest -u and review the difference.',
  })
}
