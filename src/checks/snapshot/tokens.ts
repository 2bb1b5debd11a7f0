import type { Entry } from '../../core/entry.js'
import { InputError } from '../../core/errors.js'
import { readForCheck } from '../../core/feed.js'
import { plural } from '../../core/numbers.js'
import { is } from '../../core/options.js'
import { quote } from '../../core/quote.js'
import type { Evidence, Found } from '../../core/report.js'
import { mergeTallies, Tally } from '../../core/tally.js'
import { encodeAll } from '../../tokenizers/encode.js'
import { firstMismatch, showTokens } from '../../tokenizers/show.js'
import type { Check } from '../check.js'
import { onText, readBy, type OnText } from '../common/on-text.js'
import { sha256, SnapshotFile } from './file.js'

type PlainDocument = { text: string; ids: number[] }
/** What is stored under `redact`. */
type HashedDocument = { textSha256: string; idsSha256: string }
type StoredDocument = PlainDocument | HashedDocument

const HEADER = { snapshot: 'vitest-llm-data/tokens', version: 1 }

function hashed(item: StoredDocument): HashedDocument {
  return 'text' in item ? { textSha256: sha256(item.text), idsSha256: sha256(item.ids) } : item
}

function isStoredDocument({ text, ids, textSha256, idsSha256 }: Record<string, unknown>): boolean {
  return text === undefined
    ? typeof textSha256 === 'string' && typeof idsSha256 === 'string'
    : typeof text === 'string' && Array.isArray(ids)
}

export const toMatchTokenSnapshot: Check<[text: unknown, file: string | URL]> = {
  name: 'toMatchTokenSnapshot',
  subject: 'tokenizer',
  parameters: { text: is.checkedLater, file: is.path },
  options: {},
  prints: ({ metrics }) => metrics.written === true,
  async plan({ name, subject, options: { redact }, context }, text, path) {
    const file = new SnapshotFile(context.snapshotAt!(path), HEADER)
    const on = onText(name, subject, text)
    const items: Entry<PlainDocument>[] = []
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
      () => items.map(({ value }) => (redact ? hashed(value) : value)),
      isStoredDocument,
      (stored) => compare(on, items, stored as Entry<StoredDocument>[]),
    )
    return {
      ...readBy(on, items.length),
      expected: `the ids in ${file.name}`,
      ...outcome,
    }
  },
}

/** By text and not by position, so that one inserted document is one difference. */
function compare({ tokenizer }: OnText, items: Entry<PlainDocument>[], stored: Entry<StoredDocument>[]): Found[] {
  const byText = new Map(stored.map((entry) => [hashed(entry.value).textSha256, entry]))
  const unused = new Map(byText)
  const [changed, unstored, gone] = [new Tally(), new Tally(), new Tally()]
  for (const { value, location } of items) {
    const { textSha256, idsSha256 } = hashed(value)
    const before = byText.get(textSha256)?.value
    unused.delete(textSha256)
    if (!before) unstored.add(location, () => ({ note: 'not in the snapshot', evidence: { text: quote(value.text) } }))
    else if (hashed(before).idsSha256 !== idsSha256) {
      changed.add(location, () => {
        const position = 'ids' in before ? firstMismatch(before.ids, value.ids) : undefined
        const from = position ?? 0
        // The stored ids may mean other tokens now, so they are shown bare.
        const was: Evidence =
          'ids' in before ? { stored: showTokens({ idToToken: () => undefined }, before.ids, from) } : {}
        return {
          position,
          note: 'other ids',
          evidence: { text: quote(value.text), ...was, now: showTokens(tokenizer, value.ids, from) },
        }
      })
    }
  }
  for (const { value, location } of unused.values()) {
    gone.add(location, () => ({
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
  return mergeTallies([changed, unstored, gone]).findings('snapshot-mismatch', {
    summary: present.map(([{ count }, what]) => `${plural(count, 'document')} ${what}`).join(', '),
    cases: present.flatMap(([{ cases }]) => cases.slice(0, present.length > 1 ? 1 : undefined)),
    cause:
      changed.count > 0
        ? 'The tokenizer changed since the snapshot was written.'
        : 'The text changed since the snapshot was written.',
    fix: 'If that is intended, run vitest -u and review the difference. toBeCompatibleWith tells what changed in a tokenizer.',
  })
}
