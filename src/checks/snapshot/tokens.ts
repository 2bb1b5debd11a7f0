import type { RunContext } from '../../core/context.js'
import { InputError } from '../../core/errors.js'
import { readForCheck, type Entry } from '../../core/feed.js'
import { plural } from '../../core/numbers.js'
import { quote } from '../../core/quote.js'
import { createReport, finding, Tally, type CheckReport, type Evidence, type Finding } from '../../core/report.js'
import { encodeAll } from '../../tokenizers/encode.js'
import { firstMismatch, showTokens } from '../../tokenizers/show.js'
import { readBy, type OnText } from '../tokenizer/subject.js'
import { sha256, SnapshotFile, type UpdateMode } from './file.js'

type Plain = { text: string; ids: number[] }
/** What is stored under `redact`. */
type Hashed = { textSha256: string; idsSha256: string }
type Item = Plain | Hashed

const HEADER = { snapshot: 'vitest-llm-data/tokens', version: 1 }

function hashed(item: Item): Hashed {
  return 'text' in item ? { textSha256: sha256(item.text), idsSha256: sha256(item.ids) } : item
}

function isItem({ text, ids, textSha256, idsSha256 }: Record<string, unknown>): boolean {
  return text === undefined
    ? typeof textSha256 === 'string' && typeof idsSha256 === 'string'
    : typeof text === 'string' && Array.isArray(ids)
}

export async function checkTokenSnapshot(
  on: OnText,
  path: string,
  { mode, redact }: { mode: UpdateMode; redact: boolean },
  context: RunContext,
): Promise<CheckReport> {
  const file = new SnapshotFile(path, HEADER)
  const items: Entry<Plain>[] = []
  for await (const { documents, ids } of encodeAll(on.tokenizer, readForCheck(on.text, 'document', context), {
    signal: context.signal,
  })) {
    documents.forEach(({ value: text, location }, i) =>
      items.push({ value: { text, ids: Array.from(ids[i]!) }, location }),
    )
  }
  if (items.every(({ value }) => value.text === ''))
    throw new InputError(`There is nothing to check: the documents of ${on.text.description} are empty.`)

  const outcome = await file.settle(
    mode,
    () => items.map(({ value }) => (redact ? hashed(value) : value)),
    isItem,
    (stored) => compare(on, items, stored as Entry<Item>[]),
  )
  return createReport({
    check: 'toMatchTokenSnapshot',
    ...readBy(on, items.length),
    expected: `the ids in ${file.name}`,
    ...outcome,
  })
}

/** By text and not by position, so that one inserted document is one difference. */
function compare({ tokenizer }: OnText, items: Entry<Plain>[], stored: Entry<Item>[]): Finding[] {
  const byText = new Map(stored.map((entry) => [hashed(entry.value).textSha256, entry]))
  const unused = new Map(byText)
  const [changed, unstored, gone] = [new Tally(), new Tally(), new Tally()]
  for (const { value, location } of items) {
    const { textSha256, idsSha256 } = hashed(value)
    const before = byText.get(textSha256)?.value
    unused.delete(textSha256)
    if (!before) unstored.add(() => ({ location, note: 'not in the snapshot', evidence: { text: quote(value.text) } }))
    else if (hashed(before).idsSha256 !== idsSha256) {
      changed.add(() => {
        const position = 'ids' in before ? firstMismatch(before.ids, value.ids) : undefined
        const from = position ?? 0
        // The stored ids may mean other tokens now, so they are shown bare.
        const was: Evidence =
          'ids' in before ? { stored: showTokens({ idToToken: () => undefined }, before.ids, from) } : {}
        return {
          location: { ...location, position },
          note: 'other ids',
          evidence: { text: quote(value.text), ...was, now: showTokens(tokenizer, value.ids, from) },
        }
      })
    }
  }
  for (const { value, location } of unused.values()) {
    gone.add(() => ({
      location,
      note: 'no longer in the text',
      ...('text' in value && { evidence: { text: quote(value.text) } }),
    }))
  }

  const kinds = [
    [changed, 'with other ids'],
    [unstored, 'not in the snapshot'],
    [gone, 'no longer in the text'],
  ] as const
  const present = kinds.filter(([{ count }]) => count > 0)
  if (present.length === 0) return []
  return [
    finding('snapshot-mismatch', {
      count: changed.count + unstored.count + gone.count,
      summary: present.map(([{ count }, what]) => `${plural(count, 'document')} ${what}`).join(', '),
      cases: present.flatMap(([{ cases }]) => cases.slice(0, present.length > 1 ? 1 : undefined)),
      cause:
        changed.count > 0
          ? 'The tokenizer changed since the snapshot was written.'
          : 'The text changed since the snapshot was written.',
      fix: 'If that is intended, run vitest -u and review the difference. toBeCompatibleWith tells what changed in a tokenizer.',
    }),
  ]
}
