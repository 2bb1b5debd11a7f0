import type { Entry } from '../../core/entry.js'
import type { RowFault } from '../../core/faults.js'
import { callOn } from '../../core/handle.js'
import { figure, percent, plural } from '../../core/numbers.js'
import { listSome } from '../../core/quote.js'
import { MAX_CASES } from '../../core/report.js'
import { formatPath, keysOf, SCHEMA_RULE, type Schema, type SchemaIssue } from '../../core/schema.js'
import { showValue } from '../../core/show-value.js'
import { Tally, type Describe } from '../../core/tally.js'
import { copyData, isPromise, isRecord } from '../../core/values.js'
import { GROUP_RULES, type GroupOptions } from '../../data/groups.js'
import { rowsOf } from '../../data/rows.js'
import { findColumn } from '../../io/columns.js'
import { isCsv } from '../../io/detect.js'
import { addUp, createFold, type Check } from '../check.js'
import { ColumnTypes } from '../common/column-types.js'

const MOST_FIELDS = 200
const LONGEST_MESSAGE = 200

const UNLIKE: RowFault = {
  code: 'schema',
  what: 'with a fault in',
  cause: 'These rows were written otherwise than the rest.',
  fix: 'Mend or filter the rows where they are made, or change the schema.',
}
const ALL_FAIL = 'Every row fails, so the schema or the way the file is read is more likely wrong than the rows.'

export const toMatchRowSchema: Check<[schema: Schema], GroupOptions> = {
  name: 'toMatchRowSchema',
  subject: 'rows',
  parameters: { schema: SCHEMA_RULE },
  options: GROUP_RULES,
  plan({ name, subject, context: { redact = false, readShared } }, schema) {
    // A copy, where other checks see the same row.
    const validate = callOn(
      'The schema',
      (row) => schema['~standard'].validate(readShared ? copyData(row) : row),
      (_, { issues }) => issues,
    )
    return createFold({
      feed: rowsOf(name, subject),
      start: () => ({ types: new ColumnTypes(redact), byField: new Map<string, Tally>(), hints: new Set<string>() }),
      merge: addUp,
      add({ types, byField, hints }, entry, { flag }) {
        function record(issues: readonly SchemaIssue[] | undefined): void {
          if (!issues) return
          flag(UNLIKE)
          const named = new Set<string>()
          for (const issue of issues) {
            const field = formatPath(keysOf(issue), { anyIndex: true, redact })
            if (named.has(field)) continue
            named.add(field)
            if (!byField.has(field) && byField.size < MOST_FIELDS) byField.set(field, new Tally())
            byField.get(field)?.add(entry.location, () => describe(entry, issue, hints, redact))
          }
        }
        types.add(entry)
        const issues = validate(entry)
        return isPromise(issues) ? Promise.resolve(issues).then(record) : record(issues)
      },
      finish({ types, byField, hints }, { checked, faulty, faults }) {
        const fields = [...byField].sort((a, b) => b[1].count - a[1].count)
        const names = fields.map(([field, { count }]) => (fields.length > 1 ? `${field} (${figure(count)})` : field))
        const failures = faults.findings().map((found) => ({
          ...found,
          summary: `${found.summary} ${listSome(names, 6) || 'no named field'}`,
          cases: fields
            .slice(0, MAX_CASES)
            .flatMap(([, { cases }]) => cases.slice(0, fields.length > 1 ? 1 : MAX_CASES)),
          cause: faulty === checked ? ALL_FAIL : found.cause,
          fix: [...hints, found.fix].join('\n'),
        }))
        const counts = Object.fromEntries(fields.map(([field, { count }]) => [field, count]))
        return {
          expected: 'every row satisfies the schema',
          measured: `${figure(faulty)} of ${plural(checked, 'row')} fail${faulty > 0 ? ` (${percent(faulty / checked)})` : ''}`,
          metrics: { rows: checked, faultyRows: faulty, byField: counts },
          findings: [...failures, ...types.findings()],
        }
      },
    })
  },
}

function describe(
  { value: row, location }: Entry<unknown>,
  issue: SchemaIssue,
  hints: Set<string>,
  redact: boolean,
): ReturnType<Describe> {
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
    note: formatPath(keys, { redact }),
    evidence: { problem, value: value === undefined ? 'missing' : showValue(value) },
  }
}
