// Run by matchers/baseline-runs.test.ts. Three presets, two of them of one name, share a file in FOLDER.
import { conversations, dataset } from 'vitest-llm-data'
import { describeChatData, describeDataset } from 'vitest-llm-data/presets'

const { FOLDER, CHAT_NAME } = process.env
const baseline = `../../${FOLDER}/known.jsonl`

describeChatData({ name: CHAT_NAME, data: conversations(`${FOLDER}/chat.jsonl`), baseline })
describeDataset({ data: dataset(`${FOLDER}/train.jsonl`), baseline })
describeDataset({ data: dataset(`${FOLDER}/test.jsonl`), baseline })
