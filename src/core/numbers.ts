const format = (options: Intl.NumberFormatOptions): Intl.NumberFormat => new Intl.NumberFormat('en-US', options)
const SIGNIFICANT = format({ maximumSignificantDigits: 3 })
const WHOLE = format({ maximumFractionDigits: 0 })
const DECIMALS = format({ maximumFractionDigits: 3 })

/** `12,345`, `1.283`, `0.00000481`: three decimals, or three significant digits where that is more. */
export function figure(value: number): string {
  const size = Math.abs(value)
  return (size > 0 && size < 0.1 ? SIGNIFICANT : size >= 1000 ? WHOLE : DECIMALS).format(value)
}

/** A measured value, with as many digits as it takes not to look like a limit that it differs from. */
export function figureBeside(value: number, ...limits: number[]): string {
  const hidden = limits.some((limit) => limit !== value && figure(limit) === figure(value))
  return hidden ? String(value) : figure(value)
}

/** `12.5%`. Only exactly none and exactly all are shown as 0% and 100%. */
export function percent(share: number): string {
  if (share < 1 && share >= 0.9995) return '>99.9%'
  return `${SIGNIFICANT.format(share * 100)}%`
}

/** `1 row`, `2,000 rows`, `3 batches`. */
export function plural(count: number, noun: string): string {
  return `${figure(count)} ${noun}${count === 1 ? '' : noun.endsWith('tch') ? 'es' : 's'}`
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b)
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2
}

export function sum<T>(items: readonly T[], amountOf: (item: T) => number): number {
  return items.reduce((total, item) => total + amountOf(item), 0)
}
