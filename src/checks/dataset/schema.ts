import type { RunContext } from '../../core/context.js'
import type { Entry, Feed } from '../../core/feed.js'
import { callOn } from '../../core/handle.js'
import { figure, percent, plural } from '../../core/numbers.js'
import { listSome } from '../../core/quote.js'
import { createReport, finding, MAX_CASES, Tally, type Case, type CheckReport } from '../../core/report.js'
import { formatPath, keysOf, type Schema, type SchemaIssue } from '../../core/schema.js'
import { showValue } from '../../core/show-value.js'
import { isPromise, isRecord } from '../../core/values.js'
import { findColumn } from '../../sources/columns.js'
import { isCsv } from '../../sources/detect.js'
import { ColumnTypes } from './column-types.js'
import { visitRows, type Blame } from './subject.js'

const MOST_FIELDS = 200
const LONGEST_MESSAGE = 200

export async function checkSchema(feed: Feed<unknown>, schema: Schema, context: RunContext): Promise<CheckReport> {
  const { redact = false } = context
  const types = new ColumnTypes(redact)
  const byField = new Map<string, Tally>()
  const hints = new Set<string>()
  let faulty = 0

  function record(entry: Entry<unknown>, issues: readonly SchemaIssue[] | undefined, blame: Blame): void {
    if (!issues) return
    faulty++
    blame('schema')
    const named = new Set<string>()
    for (const issue of issues) {
      const field = formatPath(keysOf(issue), { anyIndex: true, redact })
      if (named.has(field)) continue
      named.add(field)
      if (!byField.has(field) && byField.size < MOST_FIELDS) byField.set(field, new Tally())
      byField.get(field)?.add(() => describe(entry, issue, hints, redact))
    }
  }
  const validate = callOn(
    'The schema',
    (row: unknown) => schema['~standard'].validate(row),
    (_, result) => result.issues,
  )
  const read = await visitRows(feed, context, (entry, blame) => {
    types.add(entry)
    const issues = validate(entry)
    return isPromise(issues)
      ? Promise.resolve(issues).then((settled) => record(entry, settled, blame))
      : record(entry, issues, blame)
  })

  const fields = [...byField].sort((a, b) => b[1].count - a[1].count)
  const failures = finding('schema', {
    count: faulty,
    summary: `${plural(faulty, 'row')} with a fault in ${
      listSome(
        fields.map(([field, { count }]) => (fields.length > 1 ? `${field} (${figure(count)})` : field)),
        6,
      ) || 'no named field'
    }`,
    cases: fields.slice(0, MAX_CASES).flatMap(([, { cases }]) => cases.slice(0, fields.length > 1 ? 1 : MAX_CASES)),
    cause:
      faulty === read.checked
        ? 'Every row fails, so the schema or the way the file is read is more likely wrong than the rows.'
        : 'These rows were written otherwise than the rest.',
    fix: [...hints, 'Mend or filter the rows where they are made, or change the schema.'].join('\n'),
  })
  return createReport({
    check: 'toMatchRowSchema',
    ...read,
    expected: 'every row satisfies the schema',
    measured: `${figure(faulty)} of ${plural(read.checked, 'row')} fail${faulty > 0 ? ` (${percent(faulty / read.checked)})` : ''}`,
    metrics: {
      rows: read.checked,
      faultyRows: faulty,
      byField: Object.fromEntries(fields.map(([field, { count }]) => [field, count])),
    },
    findings: [...(faulty > 0 ? [failures] : []), ...types.findings()],
  })
}

function describe(
  { value: row, location }: Entry<unknown>,
  issue: SchemaIssue,
  hints: Set<string>,
  redact: boolean,
): Case {
  const keys = keysOf(issue)
  const value = keys.reduce((holder: unknown, key) => (holder as Record<PropertyKey, unknown> | undefined)?.[key], row)
  const column = value === undefined && keys.length === 1 && isRecord(row) && findColumn(row, String(keys[0]))
  if (column && column !== keys[0])
    hints.add(`The file spells the column ${column}. A schema sees the rows as they are, so spell it that way.`)
  if (typeof value === 'string' && isCsv(location.file) && /number|boolean|date/i.test(issue.message)) {
    hints.add('Every cell of a CSV file is text. Convert it in the schema, as z.coerce.number() does.')
  }
  // Libraries quote the value in their messages, so those are evidence too.
  const problem = issue.message.length > LONGEST_MESSAGE ? `${issue.message.slice(0, LONGEST_MESSAGE)}…` : issue.message
  return {
    location,
    note: formatPath(keys, { redact }),
    evidence: { problem, value: value === undefined ? 'missing' : showValue(value) },
  }
}
