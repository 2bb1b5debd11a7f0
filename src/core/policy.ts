import { CODES, type FindingCode } from './codes.js'
import { UsageError } from './errors.js'
import { percent } from './numbers.js'
import { checkArgument, is, type Rules } from './options.js'
import { quote } from './quote.js'
import type { CheckReport, Finding } from './report.js'
import { isChart } from './views.js'

/** How findings become a verdict. */
export interface Policy {
  /** Codes to ignore. */
  allow?: readonly FindingCode[]
  /** Codes to report as warnings, where they would be errors. */
  warn?: readonly FindingCode[]
  /** For each code, the share of rows (0 to 1) that may have it. */
  tolerate?: Partial<Record<FindingCode, number>>
  /** Warnings fail too. */
  strict?: boolean
  /** Show locations and counts only: no text, tokens or ids. */
  redact?: boolean
}

export const POLICY_RULES: Rules<Policy> = {
  allow: is.strings,
  warn: is.strings,
  tolerate: is.object,
  strict: is.boolean,
  redact: is.boolean,
}

export function checkPolicyCodes(caller: string, { allow = [], warn = [], tolerate = {} }: Policy): void {
  for (const code of [...allow, ...warn, ...Object.keys(tolerate)]) {
    if (Object.hasOwn(CODES, code)) continue
    const words = code.toLowerCase().split(/[^a-z]+/)
    const alike = Object.keys(CODES).filter((known) => words.some((word) => word.length > 3 && known.includes(word)))
    const hint = alike.length > 0 ? `Similar codes: ${alike.join(', ')}.` : 'docs/findings.md lists the codes.'
    throw new UsageError(`${caller}: unknown finding code ${quote(code)}. ${hint}`)
  }
  for (const [code, share] of Object.entries(tolerate)) {
    checkArgument(caller, `tolerate['${code}']`, share, is.share)
    if (!CODES[code as FindingCode].perRow) {
      throw new UsageError(
        `${caller}: ${code} does not count rows, so no share of it can be tolerated. Use allow or warn.`,
      )
    }
  }
}

/** The report as the user's policy judges it. What was waived stays visible as a note. */
export function applyPolicy(report: CheckReport, policy: Policy): CheckReport {
  const notes = [...report.notes]
  const findings: Finding[] = []
  for (const found of report.findings) {
    const tolerated = policy.tolerate?.[found.code]
    // One code may come as several findings, each with its own cause.
    const rows = report.findings.reduce((sum, { code, count }) => sum + (code === found.code ? count : 0), 0)
    const share = Math.min(1, rows / report.checked)
    if (policy.allow?.includes(found.code)) {
      notes.push(`Allowed ${found.code}: ${found.summary}`)
    } else if (tolerated !== undefined && share <= tolerated) {
      notes.push(`Tolerated ${found.code} (up to ${percent(tolerated)}): ${found.summary}`)
    } else {
      if (tolerated !== undefined)
        notes.push(`${found.code} is in ${percent(share)}, and ${percent(tolerated)} is tolerated.`)
      const severity = policy.warn?.includes(found.code) ? 'warning' : found.severity
      findings.push({ ...found, severity })
    }
  }
  const hasError = findings.some(({ severity }) => severity === 'error')
  const failsOnWarning = policy.strict === true && !hasError && findings.length > 0
  if (failsOnWarning) notes.push('With strict, a warning fails the test.')
  const judged = { ...report, pass: !hasError && !failsOnWarning, findings, notes: [...new Set(notes)] }
  return policy.redact ? redactReport(judged) : judged
}

/** Without the user's text, tokens and ids. */
export function redactReport<T extends CheckReport>(report: T): T {
  const { findings, groups, views } = report
  return {
    ...report,
    findings: findings.map(({ evidence: _evidence, ...found }) => ({
      ...found,
      cases: found.cases.map(({ location, note }) => ({ location, note })),
    })),
    ...(groups && {
      groups: { ...groups, groups: groups.groups.map((group, i) => ({ ...group, name: `group ${i}` })) },
    }),
    ...(views && { views: views.filter(isChart) }),
  }
}
