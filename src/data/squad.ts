import { throughHooks, type RunContext } from '../core/context.js'
import type { Chunks } from '../core/entry.js'
import { InputError } from '../core/errors.js'
import { paced, type Feed } from '../core/feed.js'
import type { Location } from '../core/location.js'
import { needWhole } from '../core/part.js'
import { isRecord } from '../core/values.js'
import type { Row } from '../io/columns.js'

/** Gives one row for each question of SQuAD's nested layout, numbered through its file. Other rows pass unchanged. */
export async function* unnestSquad(feed: Feed<unknown>, context: RunContext): Chunks<unknown> {
  const counts = new Map<string | undefined, number>()
  for await (const chunk of feed.read({ ...context, columns: undefined, rowHooks: undefined })) {
    const entries = chunk.flatMap((entry) => {
      const { file } = entry.location
      const rows = articlesOf(entry.value)?.flatMap((article) => questionsOf(article, entry.location))
      if (!rows) return [entry]
      needWhole(context, 'its questions are nested')
      const before = counts.get(file) ?? 0
      counts.set(file, before + rows.length)
      return rows.map((value, i) => ({ value, location: { ...(file !== undefined && { file }), row: before + i } }))
    })
    const rows = throughHooks(context, entries, feed)
    if (rows.length > 0) yield* paced(rows, context)
  }
}

export function isSquad(row: Row): boolean {
  return articlesOf(row) !== undefined
}

function holds(value: unknown, key: string): value is Row {
  return isRecord(value) && Array.isArray(value[key])
}

function isArticle(value: unknown): boolean {
  return holds(value, 'paragraphs') && holds((value.paragraphs as unknown[])[0], 'qas')
}

function articlesOf(value: unknown): unknown[] | undefined {
  if (isArticle(value)) return [value]
  return holds(value, 'data') && (value.data as unknown[]).some(isArticle) ? (value.data as unknown[]) : undefined
}

function questionsOf(article: unknown, location: Location): Row[] {
  const listed = (holder: unknown, key: string): Row[] => {
    const list = isRecord(holder) ? holder[key] : undefined
    if (Array.isArray(list) && list.every(isRecord)) return list
    throw new InputError(`This has SQuAD's layout, but one "${key}" in it is not a list of objects.`, {
      location,
      fix: 'Give every article its paragraphs, and every paragraph its qas.',
    })
  }
  return listed(article, 'paragraphs').flatMap((paragraph) =>
    listed(paragraph, 'qas').map((asked) => ({ title: (article as Row).title, context: paragraph.context, ...asked })),
  )
}
