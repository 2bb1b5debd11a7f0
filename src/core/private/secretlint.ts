// The rules are called without secretlint's engine, which is async and keeps a profile of every call for ever.
import { rules } from '@secretlint/secretlint-rule-preset-recommend'
import type { PrivateMatch } from './match.js'

interface Report {
  /** What the rule would put into its message. */
  message: { KEY?: string }
  range: readonly [from: number, to: number]
}

interface Rule {
  meta: { id: string; type: string }
  create(context: object, options: object): { file(source: { content: string; ext: string }): void }
}

const KINDS: Record<string, string> = {
  '1password': 'a 1Password token',
  anthropic: 'an Anthropic key',
  aws: 'an AWS secret key',
  basicauth: 'a password in a URL',
  'database-connection-string': 'a password in a URL',
  github: 'a GitHub token',
  linear: 'a Linear key',
  npm: 'an npm token',
  openai: 'an OpenAI key',
  privatekey: 'a private key',
  sendgrid: 'a SendGrid key',
  shopify: 'a Shopify token',
  slack: 'a Slack token',
}

let reports: (Report & { kind: string })[] = []

// The rule that obeys `secretlint-disable` is no scanner, and is left out.
const scanners = (rules as unknown as Rule[])
  .filter(({ meta }) => meta.type === 'scanner' && !meta.id.endsWith('filter-comments'))
  .map((rule) => {
    const kind = KINDS[rule.meta.id.replace(/.*-rule-/, '')] ?? 'a credential'
    const context = {
      createTranslator: () => (_id: string, values: object) => values,
      report: (report: Report) => reports.push({ ...report, kind }),
    }
    return rule.create(context, {})
  })

/** What secretlint's recommended rules find in a text. */
export function lintSecrets(content: string): PrivateMatch[] {
  reports = []
  for (const scanner of scanners) scanner.file({ content, ext: '' })
  return reports.map(({ kind, message: { KEY: key }, range: [from, to] }) => {
    // The range of an AWS key starts at its name.
    const at = key ? content.indexOf(key, from) : -1
    return at === -1 ? { kind, from, to } : { kind, from: at, to: at + key!.length }
  })
}
