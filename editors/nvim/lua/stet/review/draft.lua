-- The person's work on one proposal: the hunks dropped and the texts amended.
-- It lasts until the proposal ends, whether or not it is on screen.
local Pane = require('stet.review.pane')
local sidecar = require('stet.sidecar')

---@class stet.Draft
---@field proposal stet.Proposal
---@field index integer The file being looked at.
---@field dropped table<integer, true> By hunk id.
---@field panes table<integer, stet.Pane> By file index, for the text files seen so far.
---@field doomed table<integer, string> By file index, the text of files to be deleted.
---@field deciding boolean A decision is on its way to the sidecar.
---@field private disposed boolean
local Draft = {}
Draft.__index = Draft

---@param proposal stet.Proposal
---@return stet.Draft
function Draft.new(proposal)
  local fields = {
    proposal = proposal,
    index = 1,
    dropped = {},
    panes = {},
    doomed = {},
    deciding = false,
    disposed = false,
  }
  return setmetatable(fields, Draft)
end

---@param file stet.File
---@return integer[] ids
function Draft:kept_in(file)
  local ids = {}
  for _, hunk in ipairs(file.hunks) do
    table.insert(ids, not self.dropped[hunk.id] and hunk.id or nil)
  end
  return ids
end

---@return integer[]? ids Nil when all are kept.
function Draft:kept()
  if not next(self.dropped) then
    return nil
  end
  local ids = {}
  for _, file in ipairs(self.proposal.files) do
    vim.list_extend(ids, self:kept_in(file))
  end
  return ids
end

---@param index integer
---@return boolean
function Draft:amended(index)
  return self.panes[index] ~= nil and self.panes[index]:amended()
end

---@return table<string, string>? contents By path; nil when nothing is amended.
function Draft:contents()
  local contents = {}
  for _, pane in pairs(self.panes) do
    if pane:amended() then
      contents[pane.path] = pane:content()
    end
  end
  return next(contents) and contents or nil
end

---An amendment is a path's final text, so it can go only on a write that no later step touches.
---@param index integer
---@return boolean
function Draft:editable(index)
  local files = self.proposal.files
  local path = files[index].path
  for later = index + 1, #files do
    if files[later].path == path or files[later].old_path == path then
      return false
    end
  end
  return files[index].action == 'create' or files[index].action == 'modify'
end

---Brings a file's pane in line with the hunks kept, unless it is amended.
---@param index integer
---@param callback fun(err: stet.Error?)
---@param overwrite? boolean Replace amended text too.
function Draft:load(index, callback, overwrite)
  local file = self.proposal.files[index]
  if not file or file.binary or file.action == 'rename' or file.action == 'read' then
    callback()
    return
  end
  local params = { id = self.proposal.id, path = file.path, hunks = self:kept() }
  sidecar.request('stet/preview', params, function(err, result)
    if self.disposed then
      return
    end
    ---@type stet.Preview?
    local preview = vim.iter(result and result.files or {}):find(function(candidate)
      return candidate.index == index - 1
    end)
    local pane = self.panes[index] ---@type stet.Pane?
    if pane and not pane:valid() and not pane:amended() then
      pane:dispose()
      self.panes[index], pane = nil, nil
    end
    if file.action == 'delete' or file.action == 'remove' then
      self.doomed[index] = preview and preview.before
    elseif preview and not pane then
      self.panes[index] = Pane.new(file.path, preview, self:editable(index))
    elseif preview and pane and (overwrite or not pane:amended()) then
      pane:update(preview)
    end
    callback(err)
  end)
end

---@class stet.Place
---@field hunk stet.Hunk
---@field first integer
---@field last integer

---Returns the lines that each hunk of the current file takes up on one side, given those dropped.
---@param side 'before'|'after'
---@return stet.Place[]
function Draft:places(side)
  local places, shift = {}, 0
  for _, hunk in ipairs(self.proposal.files[self.index].hunks) do
    local applied = side == 'after' and not self.dropped[hunk.id]
    local first, count = hunk.old_start + shift, applied and hunk.new_lines or hunk.old_lines
    table.insert(places, { hunk = hunk, first = first, last = first + math.max(count, 1) - 1 })
    shift = shift + count - hunk.old_lines
  end
  return places
end

---@param hunks stet.Hunk[]
---@param dropped boolean
function Draft:set_dropped(hunks, dropped)
  for _, hunk in ipairs(hunks) do
    self.dropped[hunk.id] = dropped or nil
  end
end

---Stops the texts from changing between a decision and its answer.
---@param deciding boolean
function Draft:set_deciding(deciding)
  self.deciding = deciding
  for index, pane in pairs(self.panes) do
    if pane:valid() then
      vim.bo[pane.after].modifiable = not deciding and self:editable(index)
    end
  end
end

function Draft:dispose()
  self.disposed = true
  for _, pane in pairs(self.panes) do
    pane:dispose()
  end
  self.panes = {}
end

return Draft
