function setting(name: string, fallback: number, least: number) {
  const value = Number(process.env[name] ?? fallback)
  if (!Number.isSafeInteger(value) || value < least) throw new Error(`${name} must be a whole number from ${least}.`)
  return value
}

const first = setting('FIRST_SEED', 0, 0)

export const SEEDS = Array.from({ length: setting('SEEDS', 30, 1) }, (_, i) => first + i)
