import { asExample } from '../../batches/collate.js'
import type { Entry } from '../../core/entry.js'
import { UsageError } from '../../core/errors.js'
import { plural } from '../../core/numbers.js'
import { is } from '../../core/options.js'
import type { Found } from '../../core/report.js'
import { Tally } from '../../core/tally.js'
import { isRecord } from '../../core/values.js'
import { rowsOf } from '../../data/rows.js'
import { sidesOf, type Example } from '../../formats/example.js'
import { formatOf } from '../../formats/tokenize.js'
import { Pieces } from '../../tokenizers/pieces.js'
import { createFold, type Check } from '../check.js'
import { contrast } from '../common/contrast.js'
import { refuseNothing } from '../common/sequences.js'
import { sha256, SnapshotFile } from './file.js'

type TextRun = { masked: string } | { trained: string }
/** `example`, or `chosen` and `rejected`; `skipped`; or under `redact`, `sha256`. */
type StoredExample = Record<string, TextRun[] | string>

const HEADER = { snapshot: 'vitest-llm-data/prompts', version: 1 }

export const toMatchPromptSnapshot: Check<[file: string | URL]> = {
  name: 'toMatchPromptSnapshot',
  subject: 'examples',
  parameters: { file: is.path },
  options: {},
  prints: ({ metrics }) => metrics.written === true,
  async plan({ name, subject, options: { redact }, context }, path) {
    const file = new SnapshotFile(context.snapshotAt!(path), HEADER)
    const feed = rowsOf(name, subject)
    const format = await formatOf(feed)
    if (!format)
      throw new UsageError(`${name}: expected the examples that tokenize(...) returns, which know their tokenizer.`)
    const pieces = new Pieces(format.tokenizer)
    return createFold({
      feed,
      noun: 'example',
      unit: 'example',
      start: () => ({ items: [] as Entry<StoredExample>[], tokens: 0 }),
      async add(state, entry) {
        const example = asExample(entry).value
        const value: StoredExample = example.skipped === undefined ? {} : { skipped: 'by the format' }
        for (const [side = 'example', each] of example.skipped === undefined ? sidesOf(example) : []) {
          await pieces.learn(each.ids)
          value[side] = runsOf(each, pieces)
          state.tokens += each.ids.length
        }
        state.items.push({ value, location: entry.location })
      },
      async finish({ items, tokens }) {
        refuseNothing(tokens, feed, context)
        const stored = (): object[] => items.map(({ value }) => (redact ? { sha256: sha256(value) } : value))
        return {
          expected: `the text and trained spans in ${file.name}`,
          ...(await file.settle(stored, isStoredExample, (before) => compare(items, before as Entry<StoredExample>[]))),
        }
      },
    })
  },
}

function isStoredExample(item: Record<string, unknown>): boolean {
  return Object.values(item).every((each) => typeof each === 'string' || (Array.isArray(each) && each.every(isRecord)))
}

/** The text of the ids, as the trainer sees it after any cut, in runs that are trained or not. */
function runsOf({ ids, lossMask }: Example, pieces: Pieces): TextRun[] {
  const starts = ids.flatMap((_, i) => (i === 0 || !lossMask[i] !== !lossMask[i - 1] ? [i] : []))
  return starts.map((start, i) => {
    const text = pieces.text(ids.slice(start, starts[i + 1]))
    return lossMask[start] ? { trained: text } : { masked: text }
  })
}

function marked(item: StoredExample): string {
  const show = (run: TextRun): string => ('trained' in run ? `⟦${run.trained}⟧` : run.masked)
  return Object.entries(item)
    .map(([key, runs]) => (typeof runs === 'string' ? `(${key})` : runs.map(show).join('')))
    .join(' | ')
}

function compare(items: Entry<StoredExample>[], stored: Entry<StoredExample>[]): Found[] {
  const different = new Tally()
  items.forEach(({ value, location }, i) => {
    const before = stored[i]?.value
    if (!before) return void different.add(location, () => ({ note: 'not in the snapshot' }))
    if ((before.sha256 ?? sha256(before)) === sha256(value)) return
    different.add(location, () =>
      before.sha256 ? {} : { evidence: contrast({ 'stored, ⟦trained⟧': marked(before), now: marked(value) }) },
    )
  })
  for (const { location } of stored.slice(items.length))
    different.add(location, () => ({ note: 'no longer among the examples' }))
  return different.findings('snapshot-mismatch', {
    summary: `${plural(different.count, 'example')} unlike the snapshot`,
    cause: 'The template, the format or the rows changed since the snapshot was written.',
    fix: 'If that is intended, run vitest -u and review the difference.',
  })
}
