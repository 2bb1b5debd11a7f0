import { writeFileSync } from 'node:fs'
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest'
import { rateChart } from '../../dist/src/checks/views/charts.js'
import { formatHtml } from '../../dist/src/report/html/index.js'
import { launchChromium, openReport } from '../../scripts/chromium.js'
import { fileWith, has } from '../support/index.ts'
import { batchOf, bursts, CHARTS, runFullOf, runOf, testOf, timingOf } from './page-records.ts'
import { AWKWARD } from './page-texts.ts'

test('the file holds the run as JSON that no text can end, under a policy that allows no request', () => {
  const run = runFullOf(AWKWARD.join(' '))
  const html = formatHtml(run)
  expect(JSON.parse(/id="run">([^<]*)<\/script>/.exec(html)![1]!)).toEqual(run)
  expect(html.match(/<\/?script|<!--/gi)).toEqual(['<script', '</script', '<script', '</script'])
  expect(html).toMatch(/content="default-src 'none'; script-src 'sha256-[^' ]+'; style-src 'sha256-[^' ]+';/)
})

describe.skipIf(!has.browser)('the page', () => {
  let browser, file, page, trouble

  beforeAll(async () => {
    browser = await launchChromium()
    file = fileWith('index.html', formatHtml(runOf([])))
    ;({ page, trouble } = await openReport(browser, file))
  })
  afterEach(() => expect(trouble).toEqual([]))
  afterAll(() => browser?.close())

  async function show(run) {
    writeFileSync(file, formatHtml(run))
    await page.reload()
  }
  const showViews = (...views) => show(runOf([testOf('a', { views })]))
  const texts = (selector) => page.locator(selector).allTextContents()
  const boxes = (selector) =>
    page.locator(selector).evaluateAll((all) => all.map((it) => it.getBoundingClientRect().toJSON()))

  test('makes no element of any field, and lets no control character through', async () => {
    await show(runFullOf(AWKWARD.join(' ')))
    for (const summary of await page.getByText('As a table').all()) await summary.click()
    await page.locator('.figures table').nth(2).waitFor()
    expect(await page.locator('.view').count()).toBe(7)
    expect(await page.locator('main :is(script, img, a, strong)').count()).toBe(0)
    expect((await page.locator('main').textContent()).match(/\p{C}/gu)).toBeNull()
  })

  test('says what is no test: errors outside, a shard, redaction, an interruption, an empty run', async () => {
    const errors = [{ file: 'b.test.ts', message: 'Cannot find module' }]
    await show(runOf([], { outcome: 'interrupted', errors, shard: { index: 2, count: 3 }, redacted: true }))
    expect(await page.locator('.top').innerText()).toMatch(
      /interrupted.*shard 2 of 3.*redacted.*b\.test\.ts.*Cannot find module/s,
    )
    await show(runOf([], { outcome: 'passed' }))
    expect(await page.locator('h1').innerText()).toContain('No test ran')
  })

  test('turns the verdict under .not', async () => {
    await show(runOf([testOf('a', { pass: true, negated: true })]))
    expect(await texts('h3 .badge')).toEqual(['✕ failed'])
    expect(await texts('dd')).toContain('this not to hold: it holds')
  })

  test('takes a given prompt and answer, and shows documents, stray bytes and a fault inside padding', async () => {
    const pieces = [
      { text: '<pad>', special: true },
      'a',
      'b',
      { bytes: [0x20, 0xed] },
      { bytes: [0x95, 0x9c, 0xea] },
      { bytes: [0xb8, 0x80] },
    ]
    await showViews(
      batchOf(pieces, [
        { tokens: [1, 2, 1], marks: [['t', 3]], prompt: [2, 0], answer: [2, 2], documents: [2] },
        { tokens: [3, 4, 5, 3, 1], marks: [['u', 5]] },
        {
          tokens: [0, 0, 0, 0, 0, 0, 1],
          marks: [
            ['p', 6],
            ['m', 1],
          ],
          faults: [{ code: 'wrong', at: 2 }],
        },
      ]),
    )
    expect(await texts('.row .where')).toEqual(['batch 0, row 2', 'batch 0, row 0', 'batch 0, row 1'])
    expect(await texts('.row :is(dt, dd)')).toEqual(
      [
        ['Masked', 'a'],
        ['Trained', 'ab', 'Trained', 'a', 'Labels', 'bb', 'Prompt ids', 'b'],
        ['Text', ' 한글 <0xED>a'],
      ].flat(),
    )
    expect(await texts('.tokens > *')).toEqual(
      [
        ['<pad> × 2 padding', '<pad>', '<pad> × 3 padding', 'a'],
        ['a', 'b', 'document 2', 'a'],
        [' 한글', '20 ed', 'a'],
      ].flat(),
    )
  })

  test('keeps a character whole where the mask changes in it, and spells one that the row cuts', async () => {
    const pieces = [[0x9c], [0xed, 0x95], [0xea]].map((bytes) => ({ bytes }))
    const marks = [
      ['m', 3],
      ['t', 4],
    ]
    await showViews(
      batchOf([...pieces, 'a', { text: '</s>', special: true }], [{ tokens: [0, 3, 1, 0, 4, 3, 2], marks }]),
    )
    expect(await texts('.row :is(dt, dd)')).toEqual(['Masked', '<0x9C>a', 'Trained', '한\na<0xEA>'])
  })

  test('F and f go from one stretch of wrong tokens to the next, however far into the row', async () => {
    const faults = [{ at: 5, to: 9 }, { at: 4096 }, { at: 9000, to: 9002 }].map((run) => ({ code: 'wrong', ...run }))
    await showViews(batchOf(['a'], [{ tokens: Array(10_000).fill(0), marks: [['t', 10_000]], faults }]))
    const after = async (key) => {
      await page.locator('.tokens').press(key)
      return Number(await page.locator('.tokens .current').getAttribute('data-at'))
    }
    const positions: number[] = []
    for (const key of ['F', 'Shift+F', 'f', 'End', 'Home']) positions.push(await after(key))
    expect(positions).toEqual([4096, 9000, 5, 9999, 0])
  })

  test('finds what is on a later page of a table, and text in either normal form', async () => {
    const rows = Array.from({ length: 60 }, (_, i) => [i === 55 ? 'Việt 한국' : `group ${i}`, '1'])
    const turns = (text) => [{ role: 'user', text }]
    const chats = ['하나', 'Việt 한국'.normalize('NFD')].map((text, row) => ({
      location: { row },
      rounds: 1,
      turns: turns(text),
    }))
    const views = [{ kind: 'conversations', title: 'Chats', total: 2, rows: chats }]
    await show(runOf([testOf('a', { tables: [{ title: 'Groups', columns: ['name', 'rows'], rows }], views })]))
    const marksOf = async (text) => {
      await page.evaluate(
        `new Promise((done) => { addEventListener('hashchange', done); location.hash = ${JSON.stringify(`search=${text}`)} })`,
      )
      return (await texts('mark')).map((found) => found.normalize())
    }
    for (const form of ['NFC', 'NFD'])
      expect(await marksOf('việt 한국'.normalize(form))).toEqual(['Việt 한국', 'Việt 한국'])
    expect(await texts('figcaption .count')).toEqual([' 1 of 60 rows with the search text'])
    expect(await marksOf('하')).toEqual(['하'])
    await marksOf('')
  })

  test("draws a loader's stall as a floor, beside the mean", async () => {
    await showViews(rateChart(timingOf([...bursts(25), 2000, ...bursts(25)]), { label: 'required', value: 5000 }))
    const [plot] = await boxes('.lines line.axis')
    const levels = await boxes('.lines line.level')
    const stall = levels.reduce((a, b) => (b.width > a.width ? b : a))
    const [mean] = await boxes('.plot line.mean')
    const usual = plot.top - levels[1].top
    // Of 7 seconds, 2 are the stall and 5 give 40,000 tokens each.
    expect(stall.width / plot.width).toBeCloseTo(2 / 7, 1)
    expect((plot.top - stall.top) / usual).toBeLessThan(0.06)
    expect((plot.top - mean.top) / usual).toBeCloseTo(5 / 7, 1)
    expect(usual).toBeGreaterThan(100)
    expect(await texts('.lines .legend > *')).toEqual(['required: 5,000', 'mean: 28,714'])
  })

  test('draws the part of a long row that holds the fault, and the rest when asked', async () => {
    const row = { tokens: Array(50_000).fill(0), marks: [['t', 50_000]], faults: [{ code: 'wrong', at: 49_000 }] }
    await showViews(batchOf([{}], [row]))
    expect(await page.locator('.tokens .fault').getAttribute('data-at')).toBe('49000')
    expect(await page.locator('.batch').innerText()).toContain('With no tokenizer, tokens are shown as ids.')
    const first = async () => Number(await page.locator('.tokens .token').first().getAttribute('data-at'))
    const before = await first()
    await page.locator('button', { hasText: 'earlier tokens' }).click()
    expect(before - (await first())).toBe(4096)
  })

  test('draws charts to scale, with their limits, and gives their figures as a table', async () => {
    await showViews(...CHARTS)
    const [en, , ko, limit] = await boxes('.bars :is(.bar, line.limit)')
    expect(ko.width / en.width).toBeCloseTo(4, 1)
    expect((limit.left - en.left) / en.width).toBeCloseTo(2, 1)
    const bins = await boxes('.histogram :is(.bar, line.limit)')
    expect(bins[1].height / bins[2].height).toBeCloseTo(3, 1)
    expect([bins[3].height, bins[4].height]).toEqual([0, 3])
    expect(bins[5].left).toBeCloseTo(bins[2].left + bins[2].width / 2, 0)
    expect(await texts('text.limit')).toEqual(['limit: 2', 'maxLength: 250'])
    expect(await texts('.lines .legend > *')).toEqual(['length 32', 'length 128', 'required: 10,000'])
    expect(await page.getByRole('img', { name: 'Throughput. required: 10,000.' }).count()).toBe(1)
    await page.locator('.bars summary').press('Enter')
    await page.locator('table').waitFor()
    expect(await texts('tbody tr:last-child td')).toEqual(['ko', '4', '✕ over the limit'])
  })

  test('draws charts with no figures, with zeros, and with figures that are not finite', async () => {
    const [bars, histogram, lines] = CHARTS
    await showViews(
      { ...bars, bars: [0, NaN].map((value) => ({ label: 'a', value })), line: { label: 'limit', value: Infinity } },
      { ...histogram, bins: [], line: undefined },
      {
        ...lines,
        scale: 'linear',
        series: [
          {
            name: 'a',
            points: [
              [0, Infinity],
              [1, 0],
            ],
          },
        ],
        line: undefined,
      },
    )
    expect(await page.locator('.plot').count()).toBe(3)
    expect(await page.locator('main').innerHTML()).not.toMatch(/NaN|Infinity/)
  })
})
