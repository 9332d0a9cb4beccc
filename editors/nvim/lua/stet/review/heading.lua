-- The lines above a review: risk, caller, warnings, files and keys.
local config = require('stet.config')
local format = require('stet.ui.format')
local paint = require('stet.ui.paint')
local state = require('stet.state')

local M = {}

local MAX_FILE_ROWS = 6
local RISK_GROUPS = { low = 'StetRiskLow', medium = 'StetRiskMedium', high = 'StetRiskHigh' }
local ACTION_GROUPS = { create = 'StetGood', delete = 'StetBad', remove = 'StetDanger' }

---@param proposal stet.Proposal
---@return stet.Span
function M.risk(proposal)
  return { (' %s RISK '):format(proposal.risk:upper()), RISK_GROUPS[proposal.risk] }
end

---Returns one span for each column of a file's row.
---@param draft stet.Draft
---@param index integer
---@return stet.Line
function M.file_row(draft, index)
  local file = draft.proposal.files[index]
  local kept, total = #draft:kept_in(file), #file.hunks
  local mark, remark = { '✓', 'StetGood' }, total > 1 and format.count(total, 'hunk') or ''
  if draft:amended(index) then
    mark, remark = { '~', 'StetWarning' }, 'amended by you'
  elseif kept == 0 and total > 0 then
    mark, remark = { '✗', 'StetBad' }, 'dropped'
  elseif kept < total then
    mark, remark = { '~', 'StetWarning' }, ('%d of %d hunks kept'):format(kept, total)
  end
  local counts_lines = (file.action == 'create' or file.action == 'modify') and not file.binary
  return {
    mark,
    { file.action, ACTION_GROUPS[file.action] },
    { file.old_path and ('%s → %s'):format(file.old_path, file.path) or file.path, 'StetPath' },
    { counts_lines and '+' .. file.added or '', 'StetGood' },
    { counts_lines and '-' .. file.removed or '', 'StetBad' },
    { file.secret and 'secret' or file.binary and 'binary' or '', 'StetWarning' },
    { remark, 'StetDim' },
  }
end

---@param draft stet.Draft
---@param width integer
---@return stet.Line
local function keys(draft, width)
  local proposal = draft.proposal
  local is_text, several = draft.panes[draft.index] ~= nil, #proposal.files > 1
  local hints = {
    { 'approve', proposal.kind == 'command' and 'run' or 'approve', true },
    { 'reject', 'reject', true },
    { 'always-allow', 'always allow', proposal.always_allow },
    { 'toggle-hunk', 'drop hunk', is_text and #proposal.files[draft.index].hunks > 1 },
    { 'next-file', 'next file', several },
    { 'toggle-file', 'drop file', several },
    { 'next-proposal', 'next proposal', #state.proposals > 1 },
    { 'close', 'later', true },
    { 'approve-save', 'approve and save', is_text },
  }
  ---@param action string
  ---@param label string
  ---@return stet.Line
  local function hint(action, label)
    local key = config.options.keys[action]
    return key and { { ' ' .. key, 'StetKey' }, { (' %s  '):format(label), 'StetDim' } } or {}
  end
  local line, help = {}, hint('help', 'help')
  for _, entry in ipairs(hints) do
    local spans = entry[3] and hint(entry[1], entry[2]) or {}
    if paint.width(line) + paint.width(spans) + paint.width(help) <= width then
      vim.list_extend(line, spans)
    end
  end
  return vim.list_extend(line, help)
end

---@param draft stet.Draft
---@param width integer
---@return stet.Line[] lines
---@return table<integer, integer> file_at The file index for each line that shows one.
function M.lines(draft, width)
  local proposal = draft.proposal
  local _, position = state.proposal(proposal.id)
  local origin = ('%s · %s'):format(proposal.caller, proposal.tool)
  if position and #state.proposals > 1 then
    origin = ('%s · %d of %d'):format(origin, position, #state.proposals)
  end
  local risk, right = M.risk(proposal), { origin .. ' ', 'StetDim' }
  local room = width - paint.width({ risk, right }) - 3
  local title = { ' ' .. format.truncate(format.visible(proposal.title), math.max(room, 20)), 'StetTitle' }
  local gap = { (' '):rep(math.max(width - paint.width({ risk, title, right }), 2)) }
  local lines, file_at = { { risk, title, gap, right } }, {}

  if proposal.scope == 'outside_workspace' and not table.concat(proposal.warnings):find('outside') then
    table.insert(lines, { { ' ! This reaches outside the workspace.', 'StetDanger' } })
  end
  for _, warning in ipairs(proposal.warnings) do
    table.insert(lines, { { ' ! ' .. warning, 'StetWarning' } })
  end

  local total, rows = proposal.kind == 'edit' and #proposal.files or 0, {}
  local first = math.max(math.min(draft.index - 2, total - MAX_FILE_ROWS + 1), 1)
  for index = first, math.min(first + MAX_FILE_ROWS - 1, total) do
    local row = M.file_row(draft, index)
    row.highlight = total > 1 and index == draft.index and 'StetCurrent' or nil
    table.insert(rows, row)
    file_at[#lines + #rows] = index
  end
  vim.list_extend(lines, paint.columns(rows))
  if total > #rows then
    table.insert(lines, {
      {
        ('    file %d of %d, and %d not listed here: '):format(draft.index, total, total - #rows),
        'StetWarning',
      },
      { config.options.keys.files or ':Stet files', 'StetKey' },
      { ' lists them all', 'StetDim' },
    })
  end
  table.insert(lines, keys(draft, width))
  return lines, file_at
end

return M
