import { describe, expect, test } from 'vitest'
import { rateChart } from '../../dist/src/checks/views/charts.js'
import { lengthHistogram } from '../../dist/src/checks/views/histogram.js'
import { bursts, timingOf } from './page-records.ts'

describe('the rate of a loader', () => {
  const pointsOf = (waitsMs) => rateChart(timingOf(waitsMs), { label: 'required', value: 1 }).series[0]!.points

  test('is level where workers deliver in bursts', () => {
    const rates = pointsOf(bursts(50)).map(([, rate]) => rate)
    expect(rates.length).toBeGreaterThan(10)
    for (const rate of rates) expect(rate).toBeCloseTo(40_000)
  })

  test('gives each stall a window, from when it begins to when it ends', () => {
    const steady = Array(20).fill(10)
    const points = pointsOf([...steady, 1000, ...steady, 500, ...steady])
    const slow = points.flatMap(([end, rate], i) => (rate < 50_000 ? [[points[i - 1]![0], end, rate]] : []))
    expect(slow).toEqual([
      [0.2, 1.2, 1000],
      [1.4, 1.9, 2000],
    ])
  })

  test.each([[[5]], [[0, 0, 5]], [[5, 0, 0]]])('of the waits %j is one window', (waitsMs) => {
    expect(pointsOf(waitsMs)).toEqual([[0.005, 200_000 * waitsMs.length]])
  })
})

describe('a histogram of lengths', () => {
  const from = (first, count) => Array.from({ length: count }, (_, i): [number, number] => [first + i, 10])
  const outlying = ({ bins }) => bins.filter(({ isOutlying }) => isOutlying).map((bin) => [bin.from, bin.to, bin.count])

  test('sets far rows apart at either end, and those over the limit from those under it', () => {
    const chart = lengthHistogram(new Map([[3, 1], ...from(1000, 60), [5000, 1], [6000, 2], [9000, 1]]), 8192)
    expect(outlying(chart)).toEqual([
      [3, 4, 1],
      [5000, 6001, 3],
      [9000, 9001, 1],
    ])
    expect(Math.max(...chart.bins.map(({ count }) => count))).toBe(20)
    expect(chart.bins.reduce((sum, { count }) => sum + count, 0)).toBe(605)
  })

  test.each([
    ['one length', [[7, 100]]],
    ['an even spread', from(10, 3000)],
    ['rows that are mostly full', [...from(10, 500), [512, 50_000]]],
  ])('of %s sets nothing apart', (_, needs) => expect(outlying(lengthHistogram(new Map(needs as never)))).toEqual([]))
})
