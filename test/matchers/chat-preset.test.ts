import { expect, test } from 'vitest'
import { checksOf } from '../support/run-vitest.ts'

const codes = (env) => checksOf('chat', env)

test('sound chat data passes each check, and each fault fails its own', async () => {
  expect(await codes({})).toEqual([
    'conversations passed',
    'text passed',
    'template passed',
    'lossMask passed',
    'truncation passed',
  ])
  expect(await codes({ FAULTY: '1' })).toEqual([
    'conversations failed role-order',
    'text passed',
    'template failed wrong-stop-token',
    'lossMask failed no-trained-tokens',
    'truncation failed no-trained-tokens',
  ])
})
