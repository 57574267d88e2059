"""Boosted trees and forests: a reader for each library, and one importer for what they read."""
