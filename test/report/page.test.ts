import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest'
import { loadTokenizer } from 'vitest-llm-data'
import { launchChromium, openReport } from '../../scripts/chromium.js'
import { folderWith, has, SAMPLE } from '../support/index.ts'
import { runVitest } from '../support/run-vitest.ts'
import { SHOWN } from './page-texts.ts'

describe.skipIf(!has.browser)('the page of a real run', () => {
  let browser, page, trouble

  beforeAll(async () => {
    const report = folderWith()
    await runVitest('page', { plugin: { report } })
    browser = await launchChromium()
    ;({ page, trouble } = await openReport(browser, `${report}/index.html`))
  })
  afterEach(() => expect(trouble).toEqual([]))
  afterAll(() => browser?.close())

  const texts = (within, selector) => within.locator(selector).allTextContents()
  const names = () => texts(page, '.test h2')

  async function open(name) {
    const card = page.locator('.test', { has: page.locator('h2', { hasText: name }) })
    if ((await card.getAttribute('open')) === null) await card.locator('summary').first().press('Enter')
    await card.locator('.check').first().waitFor()
    return card
  }

  async function search(text) {
    const old = await page.locator('.tests > *').elementHandle()
    await page.getByRole('searchbox').fill(text)
    await old.waitForElementState('hidden')
  }

  test('leads with what failed, where and why', async () => {
    expect(await page.title()).toBe('2 of 12 tests failed · Data checks')
    expect((await names()).slice(0, 3)).toEqual(['an id is out of range', 'answers are cut', 'a warning'])
    expect(await texts(page, '.overview code')).toEqual(['id-out-of-range', 'truncated-ending'])
    const finding = await page.locator('.finding').first().innerText()
    expect(finding).toMatch(/batch 0, row 0, position 1500.*\[99999\].*Cause.*Fix\s+Tokenize again/s)
  })

  test('filters tests, by keyboard too, and a failure in the overview leads back to its test', async () => {
    await page.getByRole('radio', { name: 'Failed' }).check()
    expect(await names()).toEqual(['an id is out of range', 'answers are cut'])
    await page.keyboard.press('ArrowRight')
    expect(await names()).toEqual(['a warning'])
    await page.getByRole('radio', { name: 'Skipped' }).check()
    expect(await names()).toEqual(['not today'])
    await page.getByRole('button', { name: 'answers are cut' }).click()
    expect(await names()).toHaveLength(12)
    expect(await page.locator(':focus').innerText()).toContain('answers are cut')
  })

  test('searches names, findings, and the text in views', async () => {
    await page.keyboard.press('/')
    expect(await page.locator(':focus').getAttribute('type')).toBe('search')
    await search('SHORT-duplicate')
    expect(await names()).toEqual(['a warning'])
    await search('Reason number 987.')
    expect(await names()).toEqual(['a look › at predictions'])
    expect(await texts(page, '.row .where, mark')).toEqual(['row 987', 'Reason number 987.'])
    await search('뷁 means')
    expect(await names()).toEqual(['a look › at scripts'])
    expect(await page.locator('.token.hit').count()).toBeGreaterThan(3)
    await search('(.*')
    expect(await texts(page, '.found')).toEqual(['The search text is in 0 of 12 tests.'])
    await search('')
  })

  test('shows conversations as System, Prompt and Answer', async () => {
    const row = (await open('at conversations')).locator('.row').first()
    expect(await texts(row, '.where, dt, dd')).toEqual(
      [
        `${SAMPLE}/chat/conversations.jsonl:1`,
        ['System', 'Answer in one sentence.'],
        ['Prompt', 'When does the ferry leave?'],
        ['Answer', 'It leaves the island at seven in the morning.'],
      ].flat(),
    )
  })

  test('marks tokens, folds padding, and scrolls to the fault', async () => {
    const card = await open('an id is out of range')
    const box = card.locator('.tokens')
    const counts = ['.masked', '.trained', '.padding'].map((mark) => box.locator(mark).count())
    expect(await Promise.all(counts)).toEqual([1000, 502, 1])
    expect(await box.locator('.padding').innerText()).toContain('× 40 padding')
    expect(await texts(box, '.fault')).toEqual(['99999'])
    const [outer, fault] = [await box.boundingBox(), await box.locator('.fault').boundingBox()]
    expect(await box.evaluate(({ scrollTop }) => scrollTop)).toBeGreaterThan(0)
    expect(fault.y).toBeGreaterThan(outer.y)
    expect(fault.y + fault.height).toBeLessThan(outer.y + outer.height)
  })

  test('gives the id of a token to the pointer and to the keyboard', async () => {
    const card = await open('an id is out of range')
    const after = async (key) => {
      await card.locator('.tokens').press(key)
      return card.locator('.readout').innerText()
    }
    expect(await after('End')).toMatch(/^positions 1502 to 1541 · id 0 .* padding$/)
    expect(await after('Home')).toMatch(/^position 0 · id 300 .* masked$/)
    expect(await after('ArrowRight')).toMatch(/^position 1 · id 301 /)
    expect(await after('ArrowDown')).toMatch(/^position \d\d+ /)
    expect(await after('f')).toBe('position 1500 · id 99999 · trained · id-out-of-range')
    const token = card.locator('[data-at="1499"]')
    await token.hover()
    expect(await token.getAttribute('title')).toMatch(/^position 1499 · id 349 .* trained$/)
  })

  test('joins the tokens of a character, and keeps Arabic tokens in order', async () => {
    const card = await open('at scripts')
    expect(await texts(card, '.row dd')).toEqual(['user\n뷁 means nothing\nassistant', 'مرحبا بالعالم'])
    const { length } = await (await loadTokenizer(`${SAMPLE}/tokenizer`)).encode('뷁')
    expect(length).toBeGreaterThan(1)
    expect(await card.locator('.joined', { hasText: '뷁' }).locator('.token').count()).toBe(length)
    const lefts = await card
      .locator('.tokens .trained')
      .evaluateAll((all) => all.map((it) => it.getBoundingClientRect().left))
    expect(lefts.length).toBeGreaterThan(12)
    expect(lefts).toEqual(lefts.toSorted((a, b) => a - b))
  })

  test('shows predictions a page at a time, each with its score and explanation', async () => {
    const card = await open('at predictions')
    expect(await texts(card, '.view > h4 .count, .pager [role=status]')).toEqual([' 900 of 1,000 rows', '1–10 of 900'])
    await card.getByRole('button', { name: 'Next' }).first().click()
    const shown = await texts(card.locator('.row').first(), '.score, dd')
    expect(shown).toEqual(['score 0.003', 'What follows 10?', '11', 'It is 11.', 'Reason number 10.'])
    await card.getByRole('radio', { name: 'Best' }).check()
    const scores = await texts(card, '.score b')
    expect(scores.filter((score) => /^0\.\d{3}$/.test(score) && Number(score) >= 0.233)).toHaveLength(10)
    expect(await texts(await open('at targets alone'), '.empty')).toEqual(['There are no predictions.'])
  })

  test('draws charts and splits', async () => {
    const ranking = await open('ranking')
    expect(await ranking.locator('.bars').first().locator('.bar').count()).toBe(2)
    const splits = ranking.locator('.view.splits').first()
    const [text] = await texts(splits, '.prose')
    expect((await texts(splits, '.tokens')).map((split) => split.trim())).toEqual([text, text])
    expect(await texts(await open('answers are cut'), '.histogram text.limit')).toEqual([
      expect.stringMatching(/maxLength.* 48/),
    ])
    expect(await (await open('loader')).locator('.lines .series line').count()).toBeGreaterThan(1)
  })

  test('shows markup, escape codes and commands as text, in each view', async () => {
    const card = await open('at awkward text')
    const twice = SHOWN.flatMap((text) => [text, text])
    expect(await texts(card, '.conversations .prose')).toEqual(twice)
    expect(await texts(card, '.batch dd:last-child')).toEqual(SHOWN)
    expect(await texts(card, '.predictions .prose')).toEqual(SHOWN.flatMap((text) => [text, text, text]))
    expect(await page.locator('main :is(script, img, a, strong), .prose b').count()).toBe(0)
  })

  test('fits a narrow screen, and follows a dark theme', async () => {
    const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor')
    const light = await background()
    await page.emulateMedia({ colorScheme: 'dark' })
    expect(await background()).not.toBe(light)
    await page.setViewportSize({ width: 360, height: 700 })
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360)
  })
})
