import { escapeInvisible } from '../core/escape.js'
import { isNews, type RunReport } from './run.js'
import { formatFinding } from './text.js'

interface Annotation {
  level: 'error' | 'warning'
  file: string
  line?: number
  title: string
  message: string
  /** Its place among the cases of its finding. */
  rank: number
}

/** GitHub shows no more of each level for one step. */
const MOST = 10

/**
 * GitHub's workflow commands, which point at the data behind each finding.
 * `inRepository` gives a file's path there, or undefined for one that is elsewhere, such as on the Hub.
 */
export function formatAnnotations(run: RunReport, inRepository: (file: string) => string | undefined): string[] {
  const placed = annotationsOf(run).flatMap((annotation) => {
    const file = inRepository(annotation.file)
    return file === undefined ? [] : [{ ...annotation, file }]
  })
  // The first case of every finding goes before the second of any.
  const commands = new Set(placed.sort((a, b) => a.rank - b.rank).map(formatCommand))
  return ['::error', '::warning'].flatMap((level) =>
    [...commands].filter((line) => line.startsWith(level)).slice(0, MOST),
  )
}

function annotationsOf({ tests, unreadable = [] }: RunReport): Annotation[] {
  const found = tests.flatMap(({ state, checks }) =>
    checks.flatMap((check) => {
      if (!isNews(check, state)) return []
      return check.findings.flatMap((finding) =>
        finding.cases.flatMap((each, rank): Annotation[] => {
          const { file, line } = each.location
          if (file === undefined) return []
          const message = formatFinding({ ...finding, count: 1, cases: [each] })
          return [{ level: finding.severity, file, line, title: finding.code, message, rank }]
        }),
      )
    }),
  )
  return [
    ...unreadable.map((each): Annotation => ({ ...each, level: 'error', title: 'unreadable input', rank: 0 })),
    ...found,
  ]
}

function formatCommand({ level, file, line, title, message }: Annotation): string {
  const property = (text: string): string => text.replace(/[%\r\n:,]/g, encodeURIComponent)
  const text = message.split('\n').map(escapeInvisible).join('\n').replace(/[%\n]/g, encodeURIComponent)
  return `::${level} file=${property(file)},${line === undefined ? '' : `line=${line},`}title=${property(title)}::${text}`
}
