-- Draws highlighted text. All of it passes through `format.visible`, so callers need not escape.
local format = require('stet.ui.format')

require('stet.ui.highlights').install()

local M = {}

---@alias stet.Span [string, string?] Text and its highlight group.
---@class stet.Line
---@field [integer] stet.Span
---@field highlight? string The group for the whole row.

local namespace = vim.api.nvim_create_namespace('stet.paint')

---@return integer buffer Wiped once no window shows it.
function M.scratch_buffer()
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.bo[buffer].bufhidden, vim.bo[buffer].modifiable, vim.bo[buffer].undolevels = 'wipe', false, -1
  return buffer
end

---Sets options for this window and buffer alone, as `:setlocal` does.
---@param window integer
---@param options table<string, any>
function M.set_window_options(window, options)
  for name, value in pairs(options) do
    vim.api.nvim_set_option_value(name, value, { win = window, scope = 'local' })
  end
end

---Strips a window of what suits only source code.
---@param window integer
function M.plain_window(window)
  M.set_window_options(window, {
    number = false,
    relativenumber = false,
    cursorline = false,
    list = false,
    spell = false,
    foldenable = false,
    foldcolumn = '0',
    signcolumn = 'no',
    statuscolumn = '',
    colorcolumn = '',
    fillchars = 'eob: ',
    wrap = true,
    linebreak = true,
    breakindent = true,
  })
end

---@param line stet.Line
---@return integer
function M.width(line)
  local width = 0
  for _, span in ipairs(line) do
    width = width + vim.api.nvim_strwidth(format.visible(span[1]))
  end
  return width
end

---Lines up rows that have one span for each column.
---@param rows stet.Line[]
---@return stet.Line[]
function M.columns(rows)
  local widths = {}
  for _, row in ipairs(rows) do
    for column, span in ipairs(row) do
      widths[column] = math.max(widths[column] or 0, M.width({ span }))
    end
  end
  return vim.tbl_map(function(row)
    local line = { { ' ' }, highlight = row.highlight }
    for column, span in ipairs(row) do
      local gap = column < #row and widths[column] > 0 and widths[column] - M.width({ span }) + 2 or 0
      vim.list_extend(line, { span, { (' '):rep(gap) } })
    end
    return line
  end, rows)
end

---@param buffer integer
---@param lines stet.Line[]
function M.buffer(buffer, lines)
  local texts, marks = {}, {}
  for row, line in ipairs(lines) do
    local text = ''
    for _, span in ipairs(line) do
      local start = #text
      text = text .. format.visible(span[1])
      table.insert(marks, span[2] and { row - 1, start, { end_col = #text, hl_group = span[2] } })
    end
    texts[row] = text
    table.insert(marks, line.highlight and { row - 1, 0, { line_hl_group = line.highlight } })
  end
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, 0, -1, true, texts)
  vim.bo[buffer].modifiable = false
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for _, mark in ipairs(marks) do
    vim.api.nvim_buf_set_extmark(buffer, namespace, unpack(mark))
  end
end

---Returns a value for 'winbar'.
---@param line stet.Line
---@return string
function M.bar(line)
  local bar = ''
  for _, span in ipairs(line) do
    local text = format.truncate(format.visible(span[1]), 200):gsub('%%', '%%%%')
    bar = bar .. (span[2] and ('%%#%s#%s%%*'):format(span[2], text) or text)
  end
  return bar .. '%<'
end

return M
