"""Searches for records that get another answer: exact for trees and rules, and by probing for any model."""
