import { lastReport } from './index.ts'

export const user = (content) => ({ role: 'user', content })
export const assistant = (content) => ({ role: 'assistant', content })

/** What `toBeValidPreferencePairs` finds. By code: the count, and where the first case is. */
export async function found({ expect: check, task }, subject, options = {}) {
  await check(subject)
    .toBeValidPreferencePairs(options)
    .catch((error) => {
      if (error.name === 'InputError' || error.name === 'UsageError') throw error
    })
  return Object.fromEntries(
    lastReport(task).findings.map(({ code, count, cases }) => [code, { count, ...cases[0]?.location }]),
  )
}
