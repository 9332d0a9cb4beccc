-- Converts between a buffer's lines and the exact text that they stand for.
local M = {}

local LINE_ENDINGS = { unix = '\n', dos = '\r\n', mac = '\r' }

---@diagnostic disable-next-line: deprecated
local diff = vim.text.diff or vim.diff

---@param buffer integer
---@return string[]
function M.lines(buffer)
  return vim.api.nvim_buf_get_lines(buffer, 0, -1, true)
end

---@param buffer integer
---@return string
function M.get(buffer)
  local lines, ending = M.lines(buffer), LINE_ENDINGS[vim.bo[buffer].fileformat]
  -- An empty buffer and a buffer of one empty line both show one line.
  if #lines == 1 and vim.api.nvim_buf_call(buffer, vim.fn.wordcount).bytes == 0 then
    return ''
  end
  return table.concat(lines, ending) .. (vim.bo[buffer].endofline and ending or '')
end

---@param text string
---@return boolean
function M.has_bare_line_feed(text)
  return text:sub(1, 1) == '\n' or text:find('[^\r]\n') ~= nil
end

---Returns `{old_start, old_count, new_start, new_count}` for each run of lines that differs.
---With a count of 0 the start is the line before the gap.
---@param old string[]
---@param new string[]
---@return integer[][]
function M.differences(old, new)
  ---@param lines string[]
  ---@return string
  local function join(lines)
    return table.concat(lines, '\n') .. '\n'
  end
  return diff(join(old), join(new), { result_type = 'indices' }) --[[@as integer[][] ]]
end

---@param buffer integer
local function close_undo_step(buffer)
  vim.api.nvim_buf_call(buffer, function()
    vim.cmd('let &l:undolevels = &l:undolevels')
  end)
end

---Makes `get` return `text`, in one undo step. Lines that stay keep their marks and cursors.
---@param buffer integer
---@param text string
function M.set(buffer, text)
  local options = vim.bo[buffer]
  if options.fileformat ~= 'unix' and M.has_bare_line_feed(text) then
    options.fileformat = 'unix'
  elseif options.fileformat == 'mac' and text:find('\n', 1, true) then
    options.fileformat = 'dos'
  end
  local lines = vim.split(text, LINE_ENDINGS[options.fileformat], { plain = true })
  local ends_line = lines[#lines] == ''
  if ends_line then
    table.remove(lines)
  end

  close_undo_step(buffer)
  if #lines == 0 or M.get(buffer) == '' then
    vim.api.nvim_buf_set_lines(buffer, 0, -1, true, lines)
  else
    for run in vim.iter(M.differences(M.lines(buffer), lines)):rev() do
      local old_start, old_count, new_start, new_count = unpack(run)
      local first = old_count == 0 and old_start or old_start - 1
      local replacement = vim.list_slice(lines, new_start, new_start + new_count - 1)
      vim.api.nvim_buf_set_lines(buffer, first, first + old_count, true, replacement)
    end
  end
  close_undo_step(buffer)
  if options.endofline ~= ends_line then
    options.endofline, options.modified = ends_line, true
  end
end

return M
