// Files that earlier releases wrote. None in stored/ is ever changed: a new version of a format adds one.
import { createHash } from 'node:crypto'
import { copyFileSync, readdirSync, readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { formatAnnotations } from '../../dist/src/report/annotations.js'
import { formatHtml } from '../../dist/src/report/html/index.js'
import { formatMarkdown } from '../../dist/src/report/markdown.js'
import { launchChromium, openReport } from '../../scripts/chromium.js'
import { fileWith, folderWith, has, lastReport, readJson } from '../support/index.ts'
import { runVitest } from '../support/run-vitest.ts'
import { examples, FAULTY_ROWS, TEXT, tokenizer } from './subjects.ts'

const STORED = 'test/contract/stored'
const stored = (start) => readdirSync(STORED).filter((name) => name.startsWith(start))

/** Each field, as `path: type`. */
function fieldsOf(value, path = ''): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => fieldsOf(item, `${path}[]`))
  if (typeof value !== 'object' || value === null) return [`${path}: ${value === null ? 'null' : typeof value}`]
  return Object.entries(value).flatMap(([key, item]) => fieldsOf(item, `${path}.${key}`))
}

test.for([...stored('tokens'), ...stored('prompts')])('%s still matches', async (name, { task }) => {
  // A copy, which -u may overwrite.
  const content = readFileSync(`${STORED}/${name}`, 'utf8')
  const copy = resolve(fileWith(name, content))
  if (name.startsWith('tokens')) await expect(tokenizer).toMatchTokenSnapshot(TEXT, copy)
  else await expect(examples(128)).toMatchPromptSnapshot(copy)
  expect(lastReport(task).checked).toBe(2)
})

test.for(stored('baseline'))(
  '%s still knows its rows, by the keys that the manual describes',
  async (name, { task }) => {
    const content = readFileSync(`${STORED}/${name}`, 'utf8')
    await expect(FAULTY_ROWS).toHaveCleanText({ baseline: resolve(fileWith(name, content)) })
    expect(lastReport(task).metrics.baseline.known).toBe(3)
    for (const json of ['{"text":""}', '{"id":7,"tags":[1.5,null],"text":"한\\u0000"}'])
      expect(content).toContain(createHash('sha256').update(json).digest('hex').slice(0, 16))
  },
)

describe.each(stored('report'))('%s', (name) => {
  const run = readJson(`${STORED}/${name}`)

  test('gives a summary and annotations', () => {
    expect(formatMarkdown(run)).toMatch(/answers are cut[^]*conversations\.jsonl:1/)
    expect(formatAnnotations(run, (file) => file)[0]).toMatch(/^::error file=\S+conversations\.jsonl,line=1/)
  })

  test.runIf(has.browser)('opens as a page', async () => {
    const browser = await launchChromium()
    onTestFinished(() => browser.close())
    const { page, trouble } = await openReport(browser, fileWith('index.html', formatHtml(run)))
    expect(await page.title()).toContain('1 of 5 tests failed')
    expect(await page.locator('.finding').first().innerText()).toContain('conversations.jsonl:1')
    expect(trouble).toEqual([])
  })
})

describe("what today's code writes", async () => {
  const FOLDER = folderWith()
  await runVitest('formats', { plugin: { report: FOLDER }, env: { FOLDER }, args: ['-u'] })

  function storedTwin(name) {
    const [, version] = /"(?:schemaV|v)ersion": ?(\d+)/.exec(readFileSync(`${FOLDER}/${name}`, 'utf8'))!
    const twin = name.replace('.', `.v${version}.`)
    if (stored(twin).length > 0) return `${STORED}/${twin}`
    copyFileSync(`${FOLDER}/${name}`, `${STORED}/${twin}`)
    throw new Error(`${STORED}/${twin} was missing, and has been written. Commit it.`)
  }

  test.each([
    'tokens.jsonl',
    'tokens-redacted.jsonl',
    'prompts.jsonl',
    'prompts-redacted.jsonl',
    'faults.jsonl',
    'baseline.jsonl',
  ])('%s is the stored file of its version', (name) =>
    expect(readFileSync(`${FOLDER}/${name}`, 'utf8')).toBe(readFileSync(storedTwin(name), 'utf8')),
  )

  test.each(['gate.json', 'report.json'])('%s has every field of the stored file of its version', (name) => {
    const today = new Set(fieldsOf(readJson(`${FOLDER}/${name}`)))
    expect([...new Set(fieldsOf(readJson(storedTwin(name))))].filter((field) => !today.has(field))).toEqual([])
  })
})
