-- A floating list with keys that act on the row under the cursor.
local notify = require('stet.ui.notify')
local paint = require('stet.ui.paint')

local M = {}

---@class stet.List
---@field title string
---@field items any[]
---@field empty? string Said in place of an empty list.
---@field row fun(item: any, index: integer): stet.Line One span for each column.
---@field actions { key: string, label: string, run: fun(item: any, index: integer) }[]
---@field selected? integer

---@param list stet.List
function M.open(list)
  if #list.items == 0 then
    notify.info(list.empty)
    return
  end
  local rows = {}
  for index, item in ipairs(list.items) do
    rows[index] = list.row(item, index)
  end
  local lines, footer = paint.columns(rows), {}
  for _, action in ipairs(vim.list_extend({ unpack(list.actions) }, { { key = 'q', label = 'close' } })) do
    local key = action.key == '<CR>' and 'Enter' or action.key
    vim.list_extend(footer, { { ' ' .. key, 'StetKey' }, { (' %s '):format(action.label), 'StetDim' } })
  end
  local width = math.max(paint.width(footer), 50)
  for _, line in ipairs(lines) do
    width = math.max(width, paint.width(line) + 1)
  end
  width = math.min(width, vim.o.columns - 4)
  local height = math.max(math.min(#lines, vim.o.lines - 6), 1)

  local buffer = paint.scratch_buffer()
  vim.api.nvim_buf_set_name(buffer, ('stet://%d/%s'):format(buffer, list.title))
  paint.buffer(buffer, lines)
  local window = vim.api.nvim_open_win(buffer, true, {
    relative = 'editor',
    row = math.floor((vim.o.lines - height - 2) / 3),
    col = math.floor((vim.o.columns - width - 2) / 2),
    width = width,
    height = height,
    style = 'minimal',
    border = 'rounded',
    title = (' %s '):format(list.title),
    footer = footer,
    footer_pos = 'right',
  })
  paint.set_window_options(window, { cursorline = true, wrap = false, winhighlight = '', winfixbuf = true })
  vim.api.nvim_win_set_cursor(window, { list.selected or 1, 0 })
  vim.bo[buffer].filetype = 'stet-list'

  local function close()
    if vim.api.nvim_win_is_valid(window) then
      vim.api.nvim_win_close(window, true)
    end
  end
  vim.api.nvim_create_autocmd(
    'WinLeave',
    { buffer = buffer, once = true, callback = vim.schedule_wrap(close) }
  )
  for _, key in ipairs({ 'q', '<Esc>' }) do
    vim.keymap.set('n', key, close, { buffer = buffer, nowait = true })
  end
  for _, action in ipairs(list.actions) do
    vim.keymap.set('n', action.key, function()
      local index = vim.fn.line('.')
      close()
      action.run(list.items[index], index)
    end, { buffer = buffer, nowait = true, desc = action.label })
  end
end

return M
