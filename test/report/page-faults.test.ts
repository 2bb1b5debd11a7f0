import { readFileSync } from 'node:fs'
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from 'vitest'
import { launchChromium, openReport } from '../../scripts/chromium.js'
import { folderWith, has, jsonLines, readJson } from '../support/index.ts'
import { runVitest } from '../support/run-vitest.ts'

const range = (length) => Array.from({ length }, (_, i) => i)
const chat = (answer) => ({
  messages: [
    { role: 'user', content: 'SECRET?' },
    { role: 'assistant', content: answer },
  ],
})
// Lines 10, 20 and so on to 400 have no answer. Of the texts, 6,000 are empty, and the last holds a NUL.
const FOLDER = folderWith({
  'chats.jsonl': jsonLines(range(400).map((i) => chat(i % 10 === 9 ? '' : 'Yes.'))),
  'texts.jsonl': jsonLines([...range(6000).map(() => ({ text: '' })), { text: 'SECRET\0' }]),
})
const FAULTY = range(40).map((i) => `${FOLDER}/chats.jsonl:${10 * (i + 1)}`)

test('with redact the rows are still listed, and nothing of them is shown', async () => {
  const report = folderWith()
  await runVitest('page-faults', { plugin: { report, redact: true }, env: { FOLDER }, args: ['-t', 'forty|thousands'] })
  expect(readJson(`${report}/report.json`).tests[0].checks[0].listed.rows).toHaveLength(40)
  expect(readFileSync(`${report}/index.html`, 'utf8')).not.toContain('SECRET')
})

describe.skipIf(!has.browser)('the page of a run with many faults', () => {
  const report = folderWith()
  let browser, page, trouble

  beforeAll(async () => {
    await runVitest('page-faults', { plugin: { report }, env: { FOLDER } })
    browser = await launchChromium()
  })
  beforeEach(async () => void ({ page, trouble } = await openReport(browser, `${report}/index.html`)))
  afterEach(async () => {
    await page.close()
    expect(trouble).toEqual([])
  })
  afterAll(() => browser?.close())

  const texts = (within, selector) => within.locator(selector).allTextContents()
  const cardOf = (name) => page.locator('.test', { has: page.locator('h2', { hasText: name }) })
  const names = () => texts(page, '.test h2')
  const address = () => Object.fromEntries(new URLSearchParams(new URL(page.url()).hash.slice(1)))

  async function open(name) {
    if ((await cardOf(name).getAttribute('open')) === null) await cardOf(name).locator('summary').first().click()
    await cardOf(name).locator('.check').waitFor()
    return cardOf(name)
  }

  async function redrawnBy(act) {
    const old = await page.locator('.tests > *').elementHandle()
    await act()
    await expect.poll(() => old.evaluate(({ isConnected }) => isConnected), { timeout: 20_000 }).toBe(false)
  }
  const search = (text) => redrawnBy(() => page.getByRole('searchbox').fill(text))

  /** What a selector finds on each page of a list, which is turned from below. */
  async function onAllPages(list, selector) {
    const next = list.locator('.pager.below').getByRole('button', { name: 'Next' })
    const found = await texts(list, selector)
    while ((await next.getAttribute('aria-disabled')) === 'false') {
      await next.click()
      found.push(...(await texts(list, selector)))
    }
    return found
  }

  test('lists all of 40 faulty rows, and marks each one that its view shows', async () => {
    const card = await open('forty')
    expect(await onAllPages(card.locator('.listed'), '.where')).toEqual(FAULTY)
    const heads = await onAllPages(card.locator('.view'), '.row > header')
    expect(heads.slice(0, 40)).toEqual(FAULTY.map((place) => `${place}✕ empty-message1 round`))
    expect(heads.slice(40)).toEqual([1, 2, 3, 4, 5].map((line) => `${FOLDER}/chats.jsonl:${line}1 round`))
  })

  test('has a pager below a list too, which leads to the top of the next page', async () => {
    await page.setViewportSize({ width: 1200, height: 400 })
    const view = (await open('forty')).locator('.view')
    await view.locator('.pager.below').getByRole('button', { name: 'Next' }).click()
    expect(await texts(view, '.pager > :first-child')).toEqual(['6–10 of 45', '6–10 of 45'])
    expect(Math.abs((await view.locator('.pager').first().boundingBox()).y)).toBeLessThan(1)
  })

  test('finds a row by file:line, on whatever page, and not the lines that begin alike', async () => {
    await search('chats.jsonl:390')
    expect(await texts(page, ':is(.listed, .view) .where')).toEqual([FAULTY[38], FAULTY[38]])
    await search('chats.jsonl:40')
    expect(await texts(page, ':is(.listed, .view) .where')).toEqual([FAULTY[3], FAULTY[3]])
    await search('texts.jsonl:4321')
    expect(await texts(page, '.listed li')).toEqual([`${FOLDER}/texts.jsonl:4321✕ empty-text`])
  })

  test('says where its list ends, and lists a rare fault that comes after', async () => {
    const list = (await open('thousands')).locator('.listed')
    expect(await texts(list, 'h4 .count, .notice, [role=status]')).toEqual([
      ' 6,001 faults',
      'Only the first 5,000 are listed and searched here. All are in faults.jsonl, beside this page.',
      '1–20 of 5,000',
    ])
    await search('texts.jsonl:6001')
    expect(await texts(page, '.listed .badge')).toEqual(['✕ nul-character'])
  })

  test("counts faults in its headings, and gives all of a test's codes in its summaries", async () => {
    expect(await texts(await open('forty'), 'h4 .count')).toEqual([
      ' 40 faults in 40 rows',
      ' 40 faults among 400 conversations',
    ])
    const { checks } = readJson(`${report}/report.json`).tests[2]
    const codes = checks.flatMap(({ findings }) => findings.map(({ code }) => code)).sort()
    expect(codes.length).toBeGreaterThan(5)
    for (const summary of [
      page.locator('.overview li', { hasText: 'many codes' }),
      cardOf('many codes').locator('summary'),
    ])
      expect((await texts(summary, 'code')).sort()).toEqual(codes)
  })

  test('marks each wrong token of each row, and shows their Korean whole', async () => {
    const card = await open('prompts are trained')
    const marked = await onAllPages(card.locator('.view'), '.joined:not(:has(.token:not(.fault))) .face')
    expect(marked.join('')).toBe('뷁쀍뛟꿻'.repeat(12))
    expect(await card.locator('.tokens > .fault').count()).toBe(0)
    expect(await card.locator('.evidence').first().innerText()).toContain('→"뷁"')
    expect(await card.innerText()).not.toContain('\ufffd')
  })

  test('shows the rounds of a chat in their order', async () => {
    expect(await texts(await open('two rounds'), '.row :is(dt, dd)')).toEqual(
      [
        ['Masked', 'user\nWho?\nassistant', 'Trained', 'Me.'],
        ['Masked', 'user\nWhy?\nassistant', 'Trained', 'So.'],
      ].flat(),
    )
  })

  test.for([
    ['short rows', 'maxLength: 8,192 →', 0],
    ['one outlier', 'maxLength: 8,192', 1],
  ])('%s: the histogram spreads the rows over its width', async ([name, limit, over]) => {
    const chart = (await open(name)).locator('.histogram')
    const widths = await chart
      .locator('.bar:not(.over)')
      .evaluateAll((all) =>
        all.map((bar) => bar.getBoundingClientRect()).flatMap(({ width, height }) => (height > 0 ? width : [])),
      )
    expect(widths.length).toBeGreaterThan(20)
    expect(Math.min(...widths)).toBeGreaterThan(10)
    expect(await texts(chart, 'text.limit')).toEqual([limit])
    expect(await chart.locator('.bar.over').count()).toBe(over)
  })

  test('keeps the test, the filter and the search in its address, for reload and Back', async () => {
    const all = await names()
    const isOpen = async () => (await cardOf('short rows').getAttribute('open')) !== null
    await page.getByRole('radio', { name: 'Passed' }).check()
    await open('short rows')
    expect(address()).toEqual({ filter: 'passed', test: 'short rows' })
    await page.reload()
    expect([await names(), await isOpen()]).toEqual([['two rounds', 'short rows'], true])
    expect(await page.locator(':focus').innerText()).toContain('short rows')

    await search('Wh')
    await search('Why? #&')
    await search('Why?')
    expect(address()).toEqual({ filter: 'passed', search: 'Why?' })
    await page.reload()
    expect([await page.getByRole('searchbox').inputValue(), await names()]).toEqual(['Why?', ['two rounds']])

    await redrawnBy(() => page.goBack())
    expect([await page.getByRole('searchbox').inputValue(), await isOpen()]).toEqual(['', true])
    await redrawnBy(() => page.goBack())
    expect(await isOpen()).toBe(false)
    await redrawnBy(() => page.goBack())
    expect([await names(), await page.getByRole('radio', { name: 'All' }).first().isChecked()]).toEqual([all, true])
  })

  test('says so if a link names a test that this run lacks', async () => {
    await redrawnBy(() => page.goto(`${page.url()}#test=gone&filter=unknown`))
    expect(await texts(page, '.found')).toEqual(['The test that the address names is not among these.'])
    expect(await names()).toHaveLength(7)
  })
})
