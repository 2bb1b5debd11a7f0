import { escapeInvisible, escapeLine } from '../core/escape.js'
import { formatLocation } from '../core/location.js'
import { figure } from '../core/numbers.js'
import { onBoundary } from '../core/quote.js'
import type { CheckReport, Finding, Grouping, Table } from '../core/report.js'
import { groupTable, numericColumns } from './tables.js'

type Labelled = [label: string, text: string]

/** A failure or a warning, in full. Every message about a report is written in this file. */
export function formatReport(report: CheckReport, title: string, negated = false): string {
  const expected = negated ? `this not to hold: ${report.expected}` : report.expected
  return write([[title], ...resultBlocks(report, [['Expected', expected]])])
}

/** What was found, for a test that passes. */
export function formatResult(report: CheckReport): string {
  return write(resultBlocks(report, []))
}

function resultBlocks({ measured, read, notes, tables, groups, findings }: CheckReport, above: Labelled[]): string[][] {
  const head = align([
    ...above,
    ['Measured', measured],
    ['Read', read],
    ...notes.map((note): Labelled => ['Note', note]),
  ])
  return [
    head,
    ...[...tables, ...(groups ? [shortGroupTable(groups)] : [])].map(tableLines),
    ...findings.map(findingLines),
  ]
}

export function formatFinding(found: Finding): string {
  return write([findingLines(found)])
}

function write(blocks: string[][]): string {
  return blocks.map((lines) => lines.map(escapeLine).join('\n')).join('\n\n')
}

function findingLines({ severity, code, summary, count, cases, evidence = {}, cause, fix }: Finding): string[] {
  const body = align(Object.entries(evidence))
  for (const { location, note, evidence: shown = {} } of cases) {
    const where = formatLocation(location)
    body.push([where && `at ${where}`, note].filter(Boolean).join(': '), ...indent(align(Object.entries(shown))))
  }
  if (cases.length > 0 && count > cases.length) body.push(`and ${figure(count - cases.length)} more`)
  const advice = (label: string, text: string): Labelled[] => text.split('\n').map((line) => [label, line])
  body.push(...align([...advice('Cause', cause), ...advice('Fix', fix)]))
  return [`${severity} ${code}: ${summary}`, ...indent(body)]
}

/** `Label:  text` lines with the texts in one column. A label that repeats is written once. */
function align(rows: Labelled[]): string[] {
  const width = Math.max(0, ...rows.map(([label]) => label.length)) + 2
  return rows.map(([label, text], i) => (label === rows[i - 1]?.[0] ? '' : `${label}:`).padEnd(width) + text)
}

function indent(lines: string[]): string[] {
  return lines.map((line) => `  ${line}`)
}

const MOST_GROUPS = 20

function shortGroupTable(groups: Grouping): Table {
  const table = groupTable(groups, MOST_GROUPS)
  const shorten = (name: string): string => (name.length > 40 ? `${name.slice(0, onBoundary(name, 40))}…` : name)
  return { ...table, rows: table.rows.map(([name, ...figures]) => [shorten(name!), ...figures]) }
}

function tableLines(table: Table): string[] {
  const { title, columns, rows } = table
  const all = [columns, ...rows].map((row) => row.map(escapeInvisible))
  const widths = columns.map((_, i) => Math.max(...all.map((row) => row[i]!.length)))
  const numeric = numericColumns(table)
  const cell = (text: string, i: number): string => (numeric[i] ? text.padStart(widths[i]!) : text.padEnd(widths[i]!))
  return [title, ...indent(all.map((row) => row.map(cell).join('  ').trimEnd()))]
}
