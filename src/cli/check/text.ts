// The results of check, for a terminal.
import { escapeInvisible } from '../../core/escape.js'
import { plural } from '../../core/numbers.js'
import { errorsFirst, type Finding } from '../../core/report.js'
import { formatFinding } from '../../report/text.js'
import { explain } from '../output.js'
import type { Topic } from './agenda.js'
import { hasErrors, isIncomplete, keyOf, whySkipped, type Result } from './run.js'

export function formatHeading({ what, description, remarks }: Topic): string {
  return [`${what}: ${description}`, ...remarks.map((line) => `  ${line}`)].map(escapeInvisible).join('\n')
}

/** Each once, as every check of a set reports what its reader found. */
function findingsOf(results: Result[]): Finding[] {
  const all = results.flatMap(({ outcomes }) => outcomes.flatMap(({ report }) => report.findings))
  const name = ({ severity, code, count, cause, cases }: Finding): string =>
    JSON.stringify([severity, code, count, cause, cases.map(({ location }) => location)])
  return [...new Map(all.toReversed().map((found) => [name(found), found])).values()].reverse()
}

export function formatResults(results: Result[], redact: boolean): string {
  const reports = results.flatMap(({ outcomes }) => outcomes.map(({ report }) => report))
  const isSound = (result: Result): boolean => !hasErrors(result) && !isIncomplete(result) && !result.skipped
  const failed = new Set(results.filter((result) => hasErrors(result) || isIncomplete(result)).map(keyOf))
  const passed = new Set(
    results
      .filter(isSound)
      .map(keyOf)
      .filter((key) => !failed.has(key)),
  )
  const reads = results.flatMap((result, i) => (i === 0 || keyOf(result) === 'contamination' ? result.outcomes : []))
  const lines = [
    ...reads.map(({ report }) => `Read ${report.read}.`),
    ...reports.flatMap(({ notes }) => notes),
    ...results.flatMap((result) => (result.skipped ? `Skipped ${keyOf(result)}: ${whySkipped(result, redact)}` : [])),
    ...(passed.size > 0 ? [`Passed: ${[...passed].join(', ')}.`] : []),
    ...(failed.size > 0 ? [`Failed: ${[...failed].join(', ')}.`] : []),
  ]
  const blocks = [
    [...new Set(lines)].map(escapeInvisible).join('\n'),
    ...new Set(results.flatMap(({ failure }) => (failure ? `error: ${explain(failure, redact)}` : []))),
    ...errorsFirst(findingsOf(results)).map(formatFinding),
  ]
  return blocks.join('\n\n').replace(/^(?=.)/gm, '  ')
}

/** `ofTopics` has the results of each. */
export function formatVerdict(ofTopics: Result[][], isPartial: boolean): string {
  const [results, findings] = [ofTopics.flat(), ofTopics.flatMap(findingsOf)]
  const count = (severity: string): string =>
    plural(findings.filter((found) => found.severity === severity).length, severity)
  const found = `${count('error')} and ${count('warning')}${isPartial ? ' in the rows that were read' : ''}`
  if (results.some(isIncomplete))
    return `Could not check all of the data.${findings.length > 0 ? ` So far: ${found}.` : ''}`
  return `${results.some(hasErrors) ? 'Failed' : 'Passed'}: ${found}.`
}
