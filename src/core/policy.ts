import type { Codes, FindingCode } from './codes.js'
import type { RunContext } from './context.js'
import { EachGroup, type Breach } from './each-group.js'
import { UsageError } from './errors.js'
import { percent, plural, sum } from './numbers.js'
import { checkArgument, is, type Rules } from './options.js'
import { hidePrivate } from './private/hide.js'
import { quote } from './quote.js'
import type { Case, CheckReport, Found, Summary } from './report.js'
import { didYouMean } from './suggest.js'
import { isChart } from './views.js'

/** How findings become a verdict. */
export interface Policy {
  /** Codes to ignore. */
  allow?: readonly FindingCode[]
  /** Codes to report as warnings, where they would be errors. */
  warn?: readonly FindingCode[]
  /** For each code, the share of rows (0 to 1) that may have it. */
  tolerate?: Partial<Record<FindingCode, number>>
  /** A file of known faulty rows, which pass. Its path starts at the test file, and only `-u` writes it. */
  baseline?: string | URL
  /** Warnings fail too. */
  strict?: boolean
  /** Show locations and counts only: no text, tokens or ids. */
  redact?: boolean
}

/** The options that every check takes. */
export interface CommonOptions extends Policy {
  /** Print what was measured, also when the check passes. */
  print?: boolean
}

export const COMMON_RULES: Rules<CommonOptions> = {
  allow: is.strings,
  warn: is.strings,
  tolerate: is.object,
  baseline: is.path,
  strict: is.boolean,
  redact: is.boolean,
  print: is.boolean,
}

export function checkPolicyCodes(caller: string, { allow = [], warn = [], tolerate = {} }: Policy, codes: Codes): void {
  for (const code of [...allow, ...warn, ...Object.keys(tolerate)]) {
    if (Object.hasOwn(codes, code)) continue
    const words = code.toLowerCase().split(/[^a-z]+/)
    const alike = Object.keys(codes).filter((known) => words.some((word) => word.length > 3 && known.includes(word)))
    const hint = alike.length > 0 ? ` Similar codes: ${alike.join(', ')}.` : ' docs/findings.md lists the codes.'
    throw new UsageError(
      `${caller}: unknown finding code ${quote(code)}.${didYouMean(code, Object.keys(codes)) || hint}`,
    )
  }
  for (const [code, share] of Object.entries(tolerate)) {
    checkArgument(caller, `tolerate['${code}']`, share, is.share)
    if (!codes[code]!.perRow) {
      throw new UsageError(
        `${caller}: ${code} does not count rows, so no share of it can be tolerated. Use allow or warn.`,
      )
    }
  }
}

/** In a small set one or two rows are a large share, and still no pattern. */
const FEWEST_OVER_CEILING = 3

/** The report as the user's policy judges it. What was waived stays visible as a note. */
export function applyPolicy(
  report: Summary,
  context: RunContext,
  policy: Policy,
  codes: Codes,
): Summary & { pass: boolean; notes: string[] } {
  const { faults, eachGroup } = context
  const notes = [...(report.notes ?? []), ...context.notes]
  const groups = eachGroup && report.groups ? new EachGroup(report.groups, context) : undefined
  const findings: Found[] = []
  for (const found of report.findings) {
    const { code, summary } = found
    const tolerated = policy.tolerate?.[code]
    // One code may come as several findings, each with its own cause.
    const alike = report.findings.filter((each) => each.code === code)
    const rows = sum(alike, ({ count }) => count)
    const all = faults.has(code) ? rowsBehind(report) + faults.dropped : report.checked
    const share = Math.min(1, rows / all)
    const limit = eachGroup ? limitOnShare(found, policy, codes) : undefined
    const breaches = limit ? breachesOf(found, alike, limit) : []
    if (groups && limit && breaches.length > 0) {
      const severity = policy.warn?.includes(code) ? 'warning' : 'error'
      findings.push({ ...groups.blame(found, limit.broken, breaches), severity })
    } else if (policy.allow?.includes(code)) notes.push(`Allowed ${code}: ${summary}`)
    else if (tolerated !== undefined && share <= tolerated)
      notes.push(`Tolerated ${code} (up to ${percent(tolerated)}): ${summary}`)
    else {
      let { severity } = found
      const { ceiling = 1 } = codes[code]!
      const isOver = share > ceiling && (rows >= FEWEST_OVER_CEILING || share > 0.5)
      if (tolerated !== undefined) {
        notes.push(`${code} is in ${percent(share)}, and ${percent(tolerated)} is tolerated.`)
        severity = 'error'
      } else if (severity === 'warning' && isOver && !policy.warn?.includes(code)) {
        notes.push(`${code} is in ${percent(share)} of the rows, and above ${percent(ceiling)} it is an error.`)
        severity = 'error'
      }
      findings.push({ ...found, severity: policy.warn?.includes(code) ? 'warning' : severity })
    }
  }
  const hasError = findings.some(({ severity }) => severity === 'error')
  const failsOnWarning = policy.strict === true && !hasError && findings.length > 0
  if (failsOnWarning) notes.push('With strict, a warning fails the test.')
  return { ...report, pass: !hasError && !failsOnWarning, findings, notes: [...new Set(notes)] }

  /** None where this finding has no row in those that are over the limit. */
  function breachesOf(found: Found, alike: Found[], { isOver }: ShareLimit): Breach[] {
    const { breaches = [], ungrouped = sum(alike, ({ count }) => count) } = groups?.sharesOver(alike, isOver) ?? {}
    if (ungrouped > 0)
      notes.push(
        `No group is known for ${plural(ungrouped, 'row')} with ${found.code}, so only the whole is judged by them.`,
      )
    return breaches.length > 0 && groups!.within(found, breaches, true).length > 0 ? breaches : []
  }
}

interface ShareLimit {
  broken: string
  isOver: (rows: number, share: number) => boolean
}

/** What a group may have of a finding's code, if that is a share. */
function limitOnShare(
  { code, severity }: Found,
  { allow, warn, tolerate }: Policy,
  codes: Codes,
): ShareLimit | undefined {
  const [tolerated, { ceiling }] = [tolerate?.[code], codes[code]!]
  if (allow?.includes(code)) return undefined
  if (tolerated !== undefined)
    return { broken: `over the tolerated ${percent(tolerated)}`, isOver: (_, share) => share > tolerated }
  if (ceiling === undefined || severity === 'error' || warn?.includes(code)) return undefined
  return {
    broken: `over its ceiling of ${percent(ceiling)}`,
    isOver: (rows, share) => share > ceiling && rows >= FEWEST_OVER_CEILING,
  }
}

/** A reader counts rows, also for a check that counts batches. */
function rowsBehind({ checked, metrics: { rows } }: Summary): number {
  return typeof rows === 'number' ? rows : checked
}

/** Without the user's text, tokens and ids. */
export function redactReport<T extends CheckReport>(report: T): T {
  const { findings, groups, views } = report
  return {
    ...report,
    findings: findings.map(({ evidence: _evidence, ...found }) => ({
      ...found,
      cases: found.cases.map(({ evidence: _shown, ...place }) => place),
    })),
    ...(groups && {
      groups: { ...groups, groups: groups.groups.map((group, i) => ({ ...group, name: `group ${i}` })) },
    }),
    ...(views && { views: views.filter(isChart) }),
  }
}

/** Without secrets and personal data, also in what a library or a user's function has said of a row. */
export function hideInReport<T extends CheckReport>(report: T): T {
  const { findings, groups } = report
  const hide = <Shown extends Pick<Case, 'evidence'>>(shown: Shown): Shown => {
    const labelled = Object.entries(shown.evidence ?? {}).map(([label, text]) => [label, hidePrivate(text)])
    return shown.evidence ? { ...shown, evidence: Object.fromEntries(labelled) } : shown
  }
  return {
    ...report,
    findings: findings.map((found) => ({ ...hide(found), cases: found.cases.map(hide) })),
    ...(groups && {
      groups: { ...groups, groups: groups.groups.map((group) => ({ ...group, name: hidePrivate(group.name) })) },
    }),
  }
}
